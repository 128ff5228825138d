"""Finds a phrase in an index. Matches are counted at once, and their positions listed on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from corpora.arrays.ragged import ranges, starts_of
from corpora.search.index import BITS, COMMON, PositionalIndex

# If a term matches more than one word in this many, scanning the text beats sorting its posting lists.
BROAD = 16


@dataclass
class Condition:
    """Requires the word at `offset` in the phrase to have one of these keys."""

    offset: int
    index: PositionalIndex
    keys: np.ndarray

    @cached_property
    def frequency(self) -> int:
        return int(self.index.key_counts[self.keys].sum())

    @cached_property
    def bitmap(self) -> np.ndarray | None:
        common = self.index.common_keys.tolist()
        if len(self.keys) == 1 and self.keys[0] in common:
            return self.index.bitmaps[common.index(self.keys[0])]
        return None

    @cached_property
    def accepts(self) -> np.ndarray:
        """For each value of the index, whether it meets the condition."""
        accepted = np.zeros(len(self.index.block_counts), bool)
        accepted[_runs(self.index.key_values, self.index.key_starts, self.keys)] = True
        return accepted

    def holds_at(self, starts: np.ndarray) -> np.ndarray:
        # A negative position is clipped to 0, which holds no word.
        places = np.maximum(starts + self.offset, 0)
        if self.bitmap is None:
            return self.accepts.take(self.index.values.take(places))
        return (self.bitmap.take(places >> 3) >> (places.astype(np.uint8) & 7) & 1).view(bool)


class Matches:
    """Places in order, of which only those in the blocks asked for are ever listed."""

    def __init__(self, counts: Sequence[int] | np.ndarray, places_in: Callable[[int], np.ndarray]) -> None:
        self._firsts, self._places_in = starts_of(counts).tolist(), places_in

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, wanted: slice) -> list[int]:
        first, end, _ = wanted.indices(len(self))
        places = []
        for block, (before, after) in enumerate(zip(self._firsts, self._firsts[1:], strict=False)):
            if max(first, before) < min(end, after):
                places += self._places_in(block)[max(first - before, 0) : end - before].tolist()
        return places


def find(conditions: list[Condition]) -> Matches:
    rarest, *others = sorted(conditions, key=lambda condition: condition.frequency)
    if all(condition.bitmap is not None for condition in conditions):
        return _by_bitmaps(conditions)
    if rarest.frequency * (BROAD if others else COMMON) >= len(rarest.index.values):
        return _by_values(conditions)
    return _by_places(rarest, others)


def _by_places(rarest: Condition, others: list[Condition]) -> Matches:
    index = rarest.index
    places = _runs(index.places, index.value_starts, np.flatnonzero(rarest.accepts))
    starts = np.sort(places).astype(np.int64) - rarest.offset
    for condition in others:
        starts = starts[condition.holds_at(starts)]
    return Matches([len(starts)], lambda _: starts)


def _by_bitmaps(conditions: list[Condition]) -> Matches:
    """For common words and tags alone, whose lists are the longest."""
    edges = conditions[0].index.block_edges
    bitmaps = [(c.offset, c.bitmap.view("<u8")) for c in conditions if c.bitmap is not None]

    def bits_in(block: int) -> np.ndarray:
        first, end = edges[block : block + 2] // BITS
        bits = np.full(end - first, ~np.uint64(0))
        for offset, words in bitmaps:
            here, following = words[first:end], words[first + 1 : end + 1]
            bits &= here >> offset | following << (BITS - offset) if offset else here
        return bits

    def places_in(block: int) -> np.ndarray:
        bits = np.unpackbits(bits_in(block).view(np.uint8), bitorder="little")
        return edges[block] + np.flatnonzero(bits.view(bool))

    return Matches([int(np.bitwise_count(bits_in(n)).sum()) for n in range(len(edges) - 1)], places_in)


def _by_values(conditions: list[Condition]) -> Matches:
    """For wild cards that fit many words. One alone is counted without reading the text."""
    first, edges = conditions[0], conditions[0].index.block_edges

    def places_in(block: int) -> np.ndarray:
        start, end = edges[block : block + 2]
        met = (c.accepts.take(c.index.values[start + c.offset : end + c.offset]) for c in conditions)
        return start + np.flatnonzero(reduce(np.logical_and, met))

    if len(conditions) == 1:
        return Matches(first.index.block_counts[first.accepts].sum(axis=0), places_in)
    return Matches([len(places_in(block)) for block in range(len(edges) - 1)], places_in)


def _runs(items: np.ndarray, starts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return items.take(ranges(starts[chosen], starts[chosen + 1] - starts[chosen]))
