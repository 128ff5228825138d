"""N-gram counts as a trie of sorted arrays."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from modeling.lm.vocabulary import Vocabulary
from turnloom_core.foundation.errors import UserError

MAX_SIZE = np.iinfo(np.int32).max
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


def check_size(size: int, what: str) -> None:
    if size >= MAX_SIZE:
        raise UserError(f"An n-gram model holds at most {MAX_SIZE:,} {what}. Use less text or a lower order.")


def pair_keys(parents: np.ndarray, words: np.ndarray) -> np.ndarray:
    """One sortable number for each n-gram of a level."""
    keys = parents.astype(np.int64)
    keys <<= 32
    keys |= words
    return keys


def chunks_of_groups(keys: np.ndarray) -> list[slice]:
    """Cut sorted keys into runs of about CHUNK, never between equal keys."""
    cuts = dict.fromkeys([*np.searchsorted(keys, keys[::CHUNK]).tolist(), len(keys)])
    return [slice(first, end) for first, end in pairwise(cuts)]
