"""A hash table from a word's UTF-8 bytes to its id, for kernels that read text."""

from typing import NamedTuple

import numpy as np
from numba import njit

from corpora.arrays.files import pack_words
from modeling.lm.vocabulary import Vocabulary

MISSING = -1
SPACE, NEWLINE = 32, 10
LONGEST_EXACT = 7  # The key of a word this short is its own bytes, so a match needs no second look.


class WordTable(NamedTuple):
    slots: np.ndarray  # uint64 pairs: a key, and the id plus one.
    letters: np.ndarray  # Every word's bytes, with a line end after each.
    starts: np.ndarray


def build_table(vocabulary: Vocabulary) -> WordTable:
    letters = pack_words(vocabulary.words)
    starts = np.append(0, np.flatnonzero(letters == NEWLINE) + 1)
    table = WordTable(np.zeros((2 << len(vocabulary).bit_length(), 2), np.uint64), letters, starts)
    _fill(table)
    return table


@njit(cache=True, nogil=True, inline="always")
def is_space(byte: int) -> bool:
    return byte == SPACE or 9 <= byte <= 13


@njit(cache=True, nogil=True, inline="always")
def read_word(text: np.ndarray, start: int) -> tuple[np.uint64, int]:
    """The key of the word at `start`, and where it ends. A space or line end must follow."""
    key, end = np.uint64(0), np.uint64(start)
    while not is_space(text[end]):
        key = ((key << np.uint64(8)) | (key >> np.uint64(56))) ^ np.uint64(text[end])
        end += np.uint64(1)
    length = int(np.int64(end)) - start
    # The top byte holds the length of a short word, or marks the word as long.
    return key | (np.uint64(min(length, LONGEST_EXACT + 1)) << np.uint64(56)), start + length


@njit(cache=True, nogil=True, inline="always")
def first_slot(slots: np.ndarray, key: np.uint64) -> int:
    mixed = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed >> np.uint64(32)) & (len(slots) - 1)  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def _fill(table: WordTable) -> None:
    for word in range(len(table.starts) - 1):
        key = read_word(table.letters, table.starts[word])[0]
        slot = first_slot(table.slots, key)
        while table.slots[slot, 1]:
            slot = (slot + 1) & (len(table.slots) - 1)
        table.slots[slot, 0], table.slots[slot, 1] = key, word + 1


@njit(cache=True, nogil=True, inline="always")
def look_up(
    slots: np.ndarray,
    letters: np.ndarray,
    starts: np.ndarray,
    text: np.ndarray,
    start: int,
    end: int,
    key: np.uint64,
) -> int:
    """The id of a word that `read_word` has read, or MISSING."""
    slot, word = first_slot(slots, key), MISSING
    while word == MISSING and slots[slot, 1]:
        if slots[slot, 0] == key:
            word = np.int64(slots[slot, 1]) - 1  # type: ignore[assignment]
            if end - start > LONGEST_EXACT:
                first, same = starts[word], 0
                while start + same < end and letters[first + same] == text[start + same]:
                    same += 1
                word = word if start + same == end and letters[first + same] == NEWLINE else MISSING
        slot = (slot + 1) & (len(slots) - 1)
    return word
