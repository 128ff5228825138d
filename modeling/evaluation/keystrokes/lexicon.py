"""Every spelling that a simulation can choose, with the ranges of words under each of its prefixes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from corpora.arrays.ragged import owners, starts_of
from modeling.lm.model import Model
from modeling.lm.vocabulary import FIRST_WORD, Vocabulary


class Lexicon(NamedTuple):
    """One entry a spelling, in alphabetical order. Arrays "by prefix" have a row for each letter."""

    columns: np.ndarray  # The id in the model's vocabulary, or -1.
    sort_positions: np.ndarray  # That id, or the one it would have.
    case_variants: np.ndarray  # The first and end of the entries that differ from this one in case at most.
    is_core: np.ndarray
    dictionary_only: np.ndarray  # In the dictionary, and not in the vocabulary.
    prefix_starts: np.ndarray  # Where each entry's rows start in the arrays below.
    ranges: np.ndarray  # By prefix: the first and end id in the vocabulary.
    entry_ranges: np.ndarray  # By prefix: the first and end entry here.
    dictionary_ranks: np.ndarray  # By prefix: the word's rank if only the dictionary offers it.
    hidden: np.ndarray  # For each id of the vocabulary, whether it is never shown.


def build_lexicon(
    model: Model, words: Iterable[str], core_words: Sequence[str]
) -> tuple[Vocabulary, Lexicon]:
    known, dictionary = model.vocabulary, model.dictionary or Vocabulary.of([])
    spellings = Vocabulary.of(_with_other_cases(list(words), [known, dictionary]))
    columns = known.ids(spellings.words).astype(np.int64)
    columns[columns < FIRST_WORD] = -1
    prefix_starts = starts_of([len(word) for word in spellings.words])
    distinct: dict[str, int] = {}
    prefixes = [word[:typed] for word in spellings.folded for typed in range(len(word))]
    numbers = np.array([distinct.setdefault(prefix, len(distinct)) for prefix in prefixes])

    def ranges_in(vocabulary: Vocabulary) -> np.ndarray:
        return _bounds(map(vocabulary.starting_with, distinct))[numbers]

    hidden, ranges = _core_mask(known, core_words), ranges_in(known)
    listed = (dictionary.ids(spellings.words) >= FIRST_WORD) & (columns < 0)
    dictionary_ranks = np.zeros(len(ranges), np.int64)
    if listed.any():
        spare = ~_core_mask(dictionary, core_words)
        spare[dictionary.ids(known.words)] = False
        visible, spares = starts_of(~hidden), starts_of(spare)
        own = dictionary.ids(spellings.words)[owners(prefix_starts)]
        dictionary_ranks += visible[ranges[:, 1]] - visible[ranges[:, 0]]
        dictionary_ranks += spares[own] - spares[ranges_in(dictionary)[:, 0]]
    sort_positions, outside = columns.copy(), np.flatnonzero(columns < 0)
    sort_positions[outside] = [known.place(spellings.words[entry]) for entry in outside.tolist()]
    return spellings, Lexicon(
        columns,
        sort_positions,
        _bounds(map(spellings.spellings, spellings.words)),
        _core_mask(spellings, core_words),
        listed,
        prefix_starts,
        ranges,
        ranges_in(spellings),
        dictionary_ranks,
        hidden,
    )


def _with_other_cases(words: list[str], vocabularies: Sequence[Vocabulary]) -> list[str]:
    cased = [word for word in words if word != word.casefold()]
    others = []
    for vocabulary in vocabularies:
        for word in cased if vocabulary.folded is vocabulary.words else words:
            alike = vocabulary.spellings(word)
            others += vocabulary.words[alike.start : alike.stop]
    return words + others


def _core_mask(vocabulary: Vocabulary, core_words: Sequence[str]) -> np.ndarray:
    """Marks the core words in any case, and the markers."""
    mask = np.arange(len(vocabulary)) < FIRST_WORD
    for word in core_words:
        mask[vocabulary.spellings(word)] = True
    return mask


def _bounds(spans: Iterable[range]) -> np.ndarray:
    return np.array([(span.start, span.stop) for span in spans])
