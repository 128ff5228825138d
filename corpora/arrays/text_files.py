"""Splitting the `text` file form into numbered words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.arrays.files import reading
from corpora.encodings import decode
from corpora.tokeniser import PLAIN_FILE

CHARACTERS_AT_ONCE = 1 << 17
# Other toolkits' training files spell out where each sentence starts and ends.
SENTENCE_MARKS = (b"<s>", b"</s>")

_SPACE = re.compile("[ \n]")
_AS_TYPED = {
    "’": "'",
    **dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", ""),
    **dict.fromkeys("\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000", " "),
    **dict.fromkeys(map(chr, range(0x2000, 0x200B)), " "),
}
_FIRST_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)


class Lines(NamedTuple):
    words: list[str]  # Each once, in no particular order.
    ids: np.ndarray  # int32, into `words`.
    lengths: np.ndarray  # The number of words on each line.


def read_text(path: str | Path) -> str:
    with reading(path) as file:
        return decode(file.read(), path)


def as_typed(text: str) -> str:
    """One spelling for what a typist cannot tell apart: composed accents, straight apostrophes."""
    if text.isascii():
        return text
    for odd, plain in _AS_TYPED.items():
        text = text.replace(odd, plain)
    return unicodedata.normalize("NFC", text)


def split_lines(text: str) -> Lines:
    numbering = _Numbering(len(text))
    ids, found, line_ends = np.empty(len(text) // 2 + 1, np.int32), 0, []
    for piece in _pieces(text):
        # The padding lets 16 bytes be read at any word.
        data = b" " + PLAIN_FILE.normalise(piece).encode(errors="replace") + b" " * 17
        letters = np.frombuffer(data, np.uint8)
        is_letter = letters > ord(" ")
        edges = np.flatnonzero(is_letter[1:] != is_letter[:-1]) + 1
        starts, numbers = edges[::2], numbering.of(data, edges[::2], edges[1::2])
        if b"s>" in data:
            starts, numbers = starts[numbers >= 0], numbers[numbers >= 0]
        line_ends.append(found + np.searchsorted(starts, np.flatnonzero(letters == ord("\n"))))
        ids[found : found + len(numbers)] = numbers
        found += len(numbers)
    words = [word.decode() for word in numbering.index][len(SENTENCE_MARKS) :]
    return Lines(words, ids[:found], np.diff(np.concatenate([[0], *line_ends, [found]])))


class _Numbering:
    """Numbers words in order of first use, and sentence marks below 0.

    A dict has the last word, but most look-ups never reach it: an array remembers recent words of under 16
    bytes as two integers each, and is searched for a whole piece of text at once.
    """

    def __init__(self, text_length: int) -> None:
        self.index = defaultdict(count().__next__, zip(SENTENCE_MARKS, count(-len(SENTENCE_MARKS))))
        self.bits = min(max(text_length.bit_length() - 4, 4), 19)
        self.heads, self.tails = np.zeros((2, 1 << self.bits), np.uint64)
        self.numbers = np.zeros(1 << self.bits, np.int32)

    def of(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        eights, lengths = np.ndarray(len(data) - 7, "<u8", data, strides=(1,)), ends - starts
        heads = eights[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        tails = eights[8:][starts] & _FIRST_BYTES.take(lengths - 8, mode="clip")
        mixed = (heads + tails * np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        slots = (mixed >> np.uint64(64 - self.bits)).view(np.int64)
        numbers = self.numbers.take(slots)
        missed = np.flatnonzero((self.heads.take(slots) != heads) | (self.tails.take(slots) != tails))
        spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        numbers[missed] = [self.index[data[start:end]] for start, end in spans]
        short = missed[lengths[missed] < 16]
        slots, firsts = np.unique(slots[short], return_index=True)
        new = short[firsts]
        self.heads[slots], self.tails[slots], self.numbers[slots] = heads[new], tails[new], numbers[new]
        return numbers


def _pieces(text: str) -> Iterator[str]:
    """Cut at spaces, so that the arrays of a piece stay in the processor's cache."""
    start = 0
    while start < len(text):
        space = _SPACE.search(text, start + CHARACTERS_AT_ONCE)
        end = space.end() if space else len(text)
        yield text[start:end]
        start = end
