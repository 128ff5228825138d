"""Fills rows for models that work out many at a time, whatever is asked for at once."""

from collections.abc import Iterator

import numpy as np


def copy_rows(rows: Iterator[np.ndarray], positions: np.ndarray, out: np.ndarray) -> None:
    """`rows` has one for each wanted position, over the vocabulary."""
    for target, row in zip(out, rows, strict=False):
        target[: len(row)] = row
        target[len(row) :] = 0
