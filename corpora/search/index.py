"""A positional index over one value a word: its spelling, or its tags. No Django.

Values are numbered from 1. A 0 stands before each utterance and after the last, so no phrase spans two.
A *key* is what can be searched for, and means a set of values: "the" means "the" and "The".
Every value has a posting list of its positions (`places`), and every common key also has a bitmap.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corpora.arrays.ragged import ranges, starts_of
from corpora.arrays.strings import Strings, pack

# A key is common if it matches one word in this many. A rarer key's posting list is quick to read.
COMMON = 128
MAX_BLOCKS = 32
SMALLEST_BLOCK = 1 << 18
BITS = 64


class IndexShard(NamedTuple):
    """Consecutive utterances."""

    table: Sequence[Hashable]  # The values that occur.
    rows: np.ndarray  # Each word's place in `table`.
    starts: np.ndarray  # Where each utterance starts in `rows`, and where the last ends.


class PositionalIndex(NamedTuple):
    values: np.ndarray  # At each place.
    places: np.ndarray  # In order of value, then of place.
    value_starts: np.ndarray  # Into `places`.
    block_edges: np.ndarray  # Multiples of BITS, which cut the places into blocks.
    block_counts: np.ndarray  # By value and block.
    packed_keys: np.ndarray
    packed_key_starts: np.ndarray
    key_values: np.ndarray  # Those of one key after those of another.
    key_starts: np.ndarray  # Into `key_values`.
    key_counts: np.ndarray  # How many places each key has.
    common_keys: np.ndarray
    bitmaps: np.ndarray  # A row for each common key.

    @property
    def keys(self) -> Strings:
        return Strings(self.packed_keys, self.packed_key_starts)


def build_index(
    parts: Iterable[IndexShard], keys_of: Callable[[Any], Iterable[str]], scratch: Path
) -> tuple[PositionalIndex, list[Any]]:
    """The index, whose long arrays are files in `scratch`, and the values that it numbers from 1."""
    values, table = _number(parts, scratch / "values")
    size = max(SMALLEST_BLOCK, -(-len(values) // (MAX_BLOCKS * BITS)) * BITS)
    edges = np.append(np.arange(0, len(values) - BITS, size), len(values) - BITS)
    blocks = np.split(values, edges[1:])[:-1]
    block_counts = np.stack([np.bincount(b, minlength=len(table) + 1).astype(np.uint32) for b in blocks], 1)
    counts = block_counts.sum(axis=1, dtype=np.int64)

    keys, members = _group(table, keys_of)
    key_values = np.fromiter(chain.from_iterable(members), np.uint32)
    key_starts = starts_of([len(group) for group in members])
    key_counts = np.add.reduceat(counts[key_values], key_starts[:-1])
    common = np.flatnonzero(key_counts * COMMON >= len(values))
    # One row more, since an empty file cannot be mapped.
    bitmaps = np.memmap(scratch / "bitmaps", np.uint8, "w+", shape=(len(common) + 1, len(values) // 8))[1:]
    for bitmap, key in zip(bitmaps, common, strict=True):
        _mark(bitmap, np.isin(np.arange(len(counts)), members[key]), blocks, edges)

    places = _sort_places(blocks, edges, block_counts, scratch / "places")
    by_value = [values, places, starts_of(counts), edges, block_counts]
    by_key = [*pack(keys), key_values, key_starts, key_counts, common, bitmaps]
    return PositionalIndex._make(by_value + by_key), table


def _number(parts: Iterable[IndexShard], path: Path) -> tuple[np.ndarray, list[Any]]:
    numbers: dict[Hashable, int] = defaultdict(count(1).__next__)
    with path.open("wb") as file:
        for table, rows, starts in parts:
            renumbered = np.array([numbers[value] for value in table], np.uint32)
            file.write(np.insert(renumbered[rows], starts[:-1], 0).data)
        # Pad to whole 64-bit words of a bitmap, plus one word that a bit shift may read.
        file.write(np.zeros(BITS + -(file.tell() // 4) % BITS, np.uint32).data)
    return np.memmap(path, np.uint32, "r"), list(numbers)


def _group(table: list[Any], keys_of: Callable[[Any], Iterable[str]]) -> tuple[list[str], list[list[int]]]:
    members = defaultdict(list)
    for number, value in enumerate(table, 1):
        for key in keys_of(value):
            members[key].append(number)
    keys = sorted(members)
    return keys, [members[key] for key in keys]


def _mark(bitmap: np.ndarray, is_member: np.ndarray, blocks: list[np.ndarray], edges: np.ndarray) -> None:
    for block, edge in zip(blocks, edges, strict=False):
        bitmap[edge // 8 :][: len(block) // 8] = np.packbits(is_member.take(block), bitorder="little")


def _sort_places(blocks: list[np.ndarray], edges: np.ndarray, counts: np.ndarray, path: Path) -> np.ndarray:
    """A counting sort, so that only one block is in memory."""
    places = np.memmap(path, np.min_scalar_type(edges[-1]), "w+", shape=edges[-1])
    free = starts_of(counts.sum(axis=1))[:-1]
    for block, edge, lengths in zip(blocks, edges, counts.T, strict=False):
        by_value = np.sort(block.astype(np.int64) << 32 | np.arange(len(block)))
        places[ranges(free, lengths)] = edge + (by_value & 0xFFFFFFFF)
        free += lengths
    return places
