"""Live prediction: from what has been typed to the list that is shown.

`suggest` is the definition of a list. The keystroke simulator counts a word's place in it without making it,
and is tested against it.
"""

import hashlib
from collections.abc import Container, Iterable, Iterator, Sequence
from heapq import merge
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache

from corpora.tokens import fold
from modeling.lm.contexts import Context
from modeling.lm.model import Model
from modeling.lm.typed_text import as_written, typed_context
from modeling.lm.withheld import withheld_words_of

ROWS_KEPT = 32  # For each model: one for each person who is in the middle of a word.
# Rows are keyed by a hash, so that nothing typed is kept.
_recent_rows: WeakKeyDictionary[Model, LRUCache[bytes, np.ndarray]] = WeakKeyDictionary()
_lock = Lock()


class Suggestion(NamedTuple):
    word: str
    probability: float  # 0 for a word that only the dictionary has.


def predict(
    model: Model,
    text: str,
    history: Sequence[tuple[bool, str]] = (),
    count: int = 5,
    *,
    allow_obscenities: bool = False,
    withhold: Iterable[str] = (),
) -> list[str]:
    """The words to offer for `text`: completions of its last word, or next words if that is finished.

    `history` holds the earlier turns, each as whether the partner said it and its text. No obscenity
    is offered unless they are allowed, nor any word in `withhold`.
    """
    found = suggestions(model, text, history, count, allow_obscenities=allow_obscenities, withhold=withhold)
    return [suggestion.word for suggestion in found]


def suggestions(
    model: Model,
    text: str,
    history: Sequence[tuple[bool, str]] = (),
    count: int = 5,
    *,
    allow_obscenities: bool = False,
    withhold: Iterable[str] = (),
) -> list[Suggestion]:
    """`predict`, with each word's probability of coming next, whatever letters of it have been typed.

    For a model that only ranks, that is the word's share of all the scores.
    """
    context, prefix = typed_context(model, text, history)
    scores, withheld = next_scores(model, context), withheld_words_of(model, allow_obscenities, withhold)
    found = suggest(model, context, scores, prefix, count, withheld)
    if model.normalised:
        return found
    total = float(scores.sum())
    return [Suggestion(word, score / total) for word, score in found]


def offers(
    model: Model, text: str, history: Sequence[tuple[bool, str]], count: int, withheld: Container[str]
) -> tuple[list[str], str]:
    """The words to offer, and the letters at the end of `text` that a chosen one replaces."""
    context, prefix = typed_context(model, text, history)
    found = suggest(model, context, next_scores(model, context), prefix, count, withheld)
    return [suggestion.word for suggestion in found], as_written(text, prefix)


def next_scores(model: Model, context: Context) -> np.ndarray:
    """The scores after the whole context. The row serves each letter of a word, so do not change it."""
    digest = hashlib.blake2b("\n".join([str(len(context.ids)), *context.new_words]).encode(), digest_size=16)
    for part in (context.ids, context.speakers, context.turns):
        digest.update(part.tobytes())
    key = digest.digest()
    with _lock:
        if (rows := _recent_rows.get(model)) is None:
            rows = _recent_rows[model] = LRUCache(ROWS_KEPT)
        row = rows.get(key)
    if row is None:
        position, row = np.array([len(context.ids)]), np.empty(context.width, np.float32)
        fill = model.start(context, position)
        fill(position, row[None])
        with _lock:
            rows[key] = row
    return row


def suggest(
    model: Model, context: Context, scores: np.ndarray, prefix: str, count: int, withheld: Container[str]
) -> list[Suggestion]:
    """The `count` best words that start with `prefix`; ties go alphabetically, the dictionary last.

    The next best take the places of those that are `withheld`.
    """
    found: dict[str, Suggestion] = {}
    ranked = _ranked(model, context, scores, prefix, count)
    while len(found) < count and (best := next(ranked, None)):
        if best.word not in withheld:
            found.setdefault(best.word, best)
    return list(found.values())


def _ranked(
    model: Model, context: Context, scores: np.ndarray, prefix: str, batch: int
) -> Iterator[Suggestion]:
    """Every word that starts with `prefix`, best first. More than `batch` are ranked only on demand."""
    known, folded = model.vocabulary, fold(prefix)
    learnt = [
        Suggestion(context.new_words[index], float(scores[len(known) + index]))
        for index in np.flatnonzero(scores[len(known) :] > 0).tolist()
        if fold(context.new_words[index]).startswith(folded)
    ]
    best = (
        Suggestion(known.words[word], float(scores[word]))
        for word in _by_score(scores, known.starting_with(prefix), batch)
    )
    yield from merge(best, sorted(learnt, key=_rank), key=_rank) if learnt else best
    if model.dictionary:
        yield from (
            Suggestion(model.dictionary.words[at], 0.0) for at in model.dictionary.starting_with(prefix)
        )


def _rank(suggestion: Suggestion) -> tuple[float, str, str]:
    return -suggestion.probability, fold(suggestion.word), suggestion.word


def _by_score(scores: np.ndarray, ids: range, batch: int) -> Iterator[int]:
    """The ids in the order of `_rank`. They are alphabetical already, so a stable sort settles ties."""
    scores, done = scores[ids.start : ids.stop], 0
    while done < len(ids):
        end = min(max(batch, 4 * done), len(ids))
        best = np.flatnonzero(scores >= np.partition(scores, -end)[-end])
        yield from (ids.start + best[np.argsort(-scores[best], kind="stable")[done:end]]).tolist()
        done = end
