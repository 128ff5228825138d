"""N-gram counts as a trie of sorted arrays. Counts of separate texts add up and subtract."""

from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from corpora.arrays.threads import in_parallel
from modeling.lm.vocabulary import FIRST_WORD, Vocabulary
from turnloom_core.foundation.errors import UserError

LARGEST = np.iinfo(np.int32).max
CHUNK = 1 << 16  # Arrays of this length, and their temporaries, stay in a core's own cache.


class Level(NamedTuple):
    """The n-grams of one order, sorted by parent and then word. All are int32.

    Unigrams are the whole vocabulary, so a unigram's number is its word's id; their parent and suffix are 0.
    """

    parents: np.ndarray  # The n-gram without its last word, as a number in the level below.
    words: np.ndarray
    suffixes: np.ndarray  # The n-gram without its first word, as a number in the level below.
    counts: np.ndarray

    @classmethod
    def of_unigrams(cls, counts: np.ndarray) -> "Level":
        zeros = np.zeros(len(counts), np.int32)
        return cls(zeros, np.arange(len(counts), dtype=np.int32), zeros, counts.astype(np.int32))


@dataclass(frozen=True, eq=False)
class NgramCounts:
    """Each utterance is counted between one START and one END. START itself has the count 0."""

    vocabulary: Vocabulary
    levels: list[Level]

    @property
    def total(self) -> int:
        return int(self.levels[0].counts.sum(dtype=np.int64))

    def __add__(self, other: "NgramCounts") -> "NgramCounts":
        check_size(self.total + other.total, "words")
        large, small = (self, other) if self.total >= other.total else (other, self)
        return _sum(large, small, sign=1)

    def __sub__(self, part: "NgramCounts") -> "NgramCounts":
        """Without a part of the counted text, and without the words that only it held."""
        rest = _sum(self, part, sign=-1)
        if any((level.counts < 0).any() for level in rest.levels):
            raise ValueError("Only counts of a part of the text can be subtracted.")
        kept = [level.counts > 0 for level in rest.levels]
        kept[0][:FIRST_WORD] = True
        words = list(compress(rest.vocabulary.words, kept[0].tolist()))
        return NgramCounts(Vocabulary(words), _only(rest.levels, kept))


def check_size(size: int, what: str) -> None:
    if size >= LARGEST:
        raise UserError(f"An n-gram model holds at most {LARGEST:,} {what}. Use less text or a lower order.")


def pair_keys(parents: np.ndarray, words: np.ndarray) -> np.ndarray:
    """One sortable number for each n-gram of a level."""
    keys = parents.astype(np.int64)
    keys <<= 32
    keys |= words
    return keys


def whole_groups(keys: np.ndarray) -> list[slice]:
    """Cut sorted keys into runs of about CHUNK, never between equal keys."""
    cuts = dict.fromkeys([*np.searchsorted(keys, keys[::CHUNK]).tolist(), len(keys)])
    return [slice(first, end) for first, end in pairwise(cuts)]


def renumbering(kept: np.ndarray) -> np.ndarray:
    """Each item's number once only the kept ones are left."""
    return np.cumsum(kept, dtype=np.int32) - np.int32(1)


def _only(levels: list[Level], kept: list[np.ndarray]) -> list[Level]:
    numbers = [renumbering(mask) for mask in kept[:-1]]
    shrunk = [Level.of_unigrams(levels[0].counts[kept[0]])]
    for level, mask, below in zip(levels[1:], kept[1:], numbers, strict=True):
        parents, words, suffixes, counts = (column[mask] for column in level)
        shrunk.append(Level(below.take(parents), numbers[0].take(words), below.take(suffixes), counts))
    return shrunk


def _sum(large: NgramCounts, small: NgramCounts, sign: int) -> NgramCounts:
    if len(large.levels) != len(small.levels):
        raise ValueError("Counts of different orders do not add up.")
    vocabulary, large_words, small_words = large.vocabulary.merged(small.vocabulary)
    unigrams = np.zeros(len(vocabulary), np.int32)
    unigrams[large_words] = large.levels[0].counts
    unigrams[small_words] += sign * small.levels[0].counts
    levels, large_below, small_below = [Level.of_unigrams(unigrams)], large_words, small_words
    for many, few in zip(large.levels[1:], small.levels[1:], strict=True):
        many = _renamed(many, large_below, large_words)
        few = _renamed(few._replace(counts=sign * few.counts), small_below, small_words)
        level, large_below, small_below = _merged(many, few)
        levels.append(level)
    return NgramCounts(vocabulary, levels)


def _renamed(level: Level, below: np.ndarray, words: np.ndarray) -> Level:
    """Both maps keep order, so the level stays sorted."""
    maps = [(below, level.parents), (words, level.words), (below, level.suffixes)]
    parents, renamed, suffixes = in_parallel(lambda pair: pair[0].take(pair[1]), maps)
    return Level(parents, renamed, suffixes, level.counts)


def _merged(many: Level, few: Level) -> tuple[Level, np.ndarray, np.ndarray]:
    """The union of two levels, and where the n-grams of each went."""
    keys, wanted = pair_keys(many.parents, many.words), pair_keys(few.parents, few.words)
    places = np.searchsorted(keys, wanted)
    new = np.searchsorted(keys, wanted, side="right") == places
    places += np.cumsum(new) - new
    old = np.ones(len(keys) + np.count_nonzero(new), bool)
    old[places[new]] = False

    def spread(values: np.ndarray) -> np.ndarray:
        column = np.zeros(len(old), np.int32)
        column[old] = values
        return column

    level = Level(*in_parallel(spread, many))
    level.parents[places], level.words[places], level.suffixes[places] = few[:3]
    level.counts[places] += few.counts
    return level, np.flatnonzero(old).astype(np.int32), places.astype(np.int32)
