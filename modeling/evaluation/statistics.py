"""Intervals and paired tests. Documents are resampled whole, since the words of one are not independent."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

# Two sums for each document, such as keystrokes and characters, and the figure that their totals give.
Totals = tuple[np.ndarray, np.ndarray]
Measure = Callable[[Any, Any], Any]

RESAMPLES = 2000
# More documents than this are pooled at random into as many groups, which leaves the variance as it is.
MAX_UNITS = 2000


class Estimate(NamedTuple):
    """A figure with its 95% bootstrap interval, which one document cannot give."""

    value: float
    low: float | None
    high: float | None


class Comparison(NamedTuple):
    difference: Estimate
    p_value: float  # Two-sided, from swapping the two results of each document at random.


def estimate(totals: Totals, measure: Measure, seed: int = 0) -> Estimate | None:
    random = np.random.default_rng(seed)
    return _bootstrap(_units(np.stack(totals), random), lambda sums: measure(*sums), random)


def compare(first: Totals, second: Totals, measure: Measure, seed: int = 0) -> Comparison | None:
    """The first's figure less the second's, on the same documents."""

    def difference(sums: np.ndarray) -> Any:
        return measure(*sums[:2]) - measure(*sums[2:])

    random = np.random.default_rng(seed)
    units = _units(np.stack([*first, *second]), random)
    found = _bootstrap(units, difference, random)
    if found is None:
        return None
    changes, total = units[[2, 3, 0, 1]] - units, units.sum(axis=1, keepdims=True)
    swapped = [difference(total + changes @ swaps) for swaps in _draws(2, units.shape[1], random)]
    as_large = np.count_nonzero(np.abs(np.concatenate(swapped)) >= abs(found.value) * (1 - 1e-9))
    return Comparison(found, float((as_large + 1) / (RESAMPLES + 1)))


def _units(sums: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A column for each document that has anything to measure."""
    sums = sums[:, (sums[1::2] > 0).all(axis=0)].astype(np.float64)
    if sums.shape[1] <= MAX_UNITS:
        return sums
    groups = random.permutation(sums.shape[1]) % MAX_UNITS
    return np.stack([np.bincount(groups, row) for row in sums])


def _bootstrap(
    units: np.ndarray, figure: Callable[[np.ndarray], Any], random: np.random.Generator
) -> Estimate | None:
    size = units.shape[1]
    if size == 0:
        return None
    value = float(figure(units.sum(axis=1)))
    if size == 1:
        return Estimate(value, None, None)
    sums = [np.stack([row.take(picks).sum(axis=0) for row in units]) for picks in _draws(size, size, random)]
    figures = np.sort(figure(np.hstack(sums)))
    tail = RESAMPLES // 40
    return Estimate(value, float(figures[tail - 1]), float(figures[-tail]))


def _draws(below: int, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """RESAMPLES columns of `size` random numbers, a hundred at a time."""
    return (random.integers(below, size=(size, 100)) for _ in range(RESAMPLES // 100))
