"""Sparse tables as the three arrays of SciPy's CSR format, for model files and kernels."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from corpora.arrays.ragged import owners

# Where each row starts (int64, ending with the total), then each entry's column (int32) and value (float32).
Sparse = Sequence[np.ndarray]


def count_pairs(rows: np.ndarray, columns: np.ndarray, height: int) -> Sparse:
    """How often each (row, column) occurs."""
    return from_entries(rows, columns, np.ones(len(rows), np.int32), height)


def from_entries(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, height: int) -> Sparse:
    table = csr_array((values, (rows, columns)), shape=(height, columns.max(initial=0) + 1))
    return table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data.astype(np.float32)


def entries(table: Sparse) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each entry's row, column and value."""
    starts, columns, values = table
    return owners(starts), columns, values
