"""Live prediction: from what has been typed to the list that is shown."""

import hashlib
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from heapq import merge
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba import njit

from corpora.tokens import fold
from modeling.lm.contexts import Context
from modeling.lm.model import Model
from modeling.lm.typed_text import as_written, typed_context
from modeling.lm.withheld import withheld_by

ROWS_KEPT = 32  # A model: one for each person who is in the middle of a word.

# Keyed by a hash, so that nothing typed is kept.
_recent_rows: WeakKeyDictionary[Model, dict[bytes, np.ndarray]] = WeakKeyDictionary()
_lock = Lock()


class Suggestion(NamedTuple):
    word: str
    score: float  # A probability unless the model only ranks; 0 for a word from the dictionary.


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
    withheld = withheld_by(model, allow_obscenities, withhold)
    return offers(model, text, history, count, withheld)[0]


def offers(
    model: Model, text: str, history: Sequence[tuple[bool, str]], count: int, withheld: Container[str]
) -> tuple[list[str], str]:
    """The words to offer, and the letters at the end of `text` that a chosen one replaces."""
    context, prefix = typed_context(model, text, history)
    found = suggest(model, context, next_scores(model, context), prefix, count, withheld=withheld)
    return [suggestion.word for suggestion in found], as_written(text, prefix)


def next_scores(model: Model, context: Context) -> np.ndarray:
    """The scores after the whole context. The row serves each letter of a word, so do not change it."""
    digest = hashlib.blake2b("\n".join([str(len(context.ids)), *context.new_words]).encode(), digest_size=16)
    for part in (context.ids, context.speakers, context.turns):
        digest.update(part.tobytes())
    key = digest.digest()
    with _lock:
        rows = _recent_rows.setdefault(model, {})
        row = rows.pop(key, None)
    if row is None:
        position, row = np.array([len(context.ids)]), np.empty(context.width, np.float32)
        model.start(context, position).fill(position, row[None])
    with _lock:
        rows[key] = row
        if len(rows) > ROWS_KEPT:
            del rows[next(iter(rows))]
    return row


def suggest(
    model: Model,
    context: Context,
    scores: np.ndarray,
    prefix: str,
    count: int,
    hidden: Collection[str] = (),
    withheld: Container[str] = (),
) -> list[Suggestion]:
    """The `count` best words that start with `prefix`; ties go alphabetically, the dictionary last.

    The next best take the places of those that are `hidden` or `withheld`.
    """
    found: dict[str, Suggestion] = {}
    ranked = _ranked(model, context, scores, prefix, count + len(hidden))
    while len(found) < count and (best := next(ranked, None)):
        if best.word not in hidden and best.word not in withheld:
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
    return -suggestion.score, fold(suggestion.word), suggestion.word


def _by_score(scores: np.ndarray, ids: range, batch: int) -> Iterator[int]:
    done = 0
    while done < len(ids):
        end = min(max(batch, 4 * done), len(ids))
        yield from _best(scores, ids.start, ids.stop, end)[done:].tolist()
        done = end


@njit(cache=True, nogil=True)
def _best(scores: np.ndarray, first: int, end: int, count: int) -> np.ndarray:
    """The `count` highest-scoring ids from `first` to `end`, best first and earlier before later."""
    ids, filled, worst = np.empty(count, np.int64), 0, np.float32(-np.inf)
    for start in range(first, end if count else first, 64):
        block, better = scores[start : min(start + 64, end)], 0
        for index in range(len(block)):  # Vectorised, and most blocks end here.
            better += block[index] > worst
        for index in range(len(block) if better else 0):
            if block[index] > worst:
                filled = min(filled + 1, count)
                place = filled - 1
                while place and scores[ids[place - 1]] < block[index]:
                    ids[place] = ids[place - 1]
                    place -= 1
                ids[place] = start + index
                if filled == count:
                    worst = scores[ids[count - 1]]
    return ids[:filled]
