"""Strings that are read and searched in a mapped file. Unpacking them would take longer than a search."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from corpora.arrays.ragged import starts_of


def pack(strings: Iterable[str]) -> list[np.ndarray]:
    """The two arrays that `Strings` takes."""
    lines = [f"{string}\n".encode() for string in strings]
    return [np.frombuffer(b"".join(lines), np.uint8), starts_of([len(line) for line in lines])]


class Strings:
    def __init__(self, packed: np.ndarray, starts: np.ndarray) -> None:
        self._packed, self._starts = packed, starts
        self._bytes, self._at = packed.data, starts.data  # Much quicker than arrays, an item at a time.

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> str:
        return str(self._bytes[self._at[number] : self._at[number + 1] - 1], "utf-8")

    def matching(self, pattern: str) -> np.ndarray:
        """The numbers of the strings that fit, where `*` stands for any letters. They must be sorted."""
        prefix, star, rest = pattern.partition("*")
        first = bisect_left(self, prefix)
        numbers = np.arange(first, bisect_left(self, prefix + ("\U0010ffff" if star else "\0"), first))
        if not rest:
            return numbers
        # Match each piece at its earliest position. The last one includes the line break that ends a string.
        reached = self._starts[numbers] + len(prefix.encode())
        for piece in f"{rest}\n".encode().split(b"*"):
            if piece and len(numbers):
                places = self._places_of(piece, reached[0], self._starts[numbers[-1] + 1])
                reached = places[np.searchsorted(places, reached)] + len(piece)
                fits = reached <= self._starts[numbers + 1]
                numbers, reached = numbers[fits], reached[fits]
        return numbers

    def _places_of(self, piece: bytes, start: int, end: int) -> np.ndarray:
        """Where it starts within these bytes, and then `end`."""
        places = start + np.flatnonzero(self._packed[start : max(end - len(piece) + 1, 0)] == piece[0])
        for offset in range(1, len(piece)):
            places = places[self._packed[places + offset] == piece[offset]]
        return np.append(places, end)
