"""Spreading array work over the cores. NumPy and `nogil` kernels let threads run side by side."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(parallel_imap(work, items))


def parallel_imap(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """In order, as they become ready. Work that has not started is dropped if the caller stops."""
    if len(items) < 2 or core_count() < 2:
        yield from map(work, items)
        return
    # Imported here because it imports `logging`, which slows the start of a short command.
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(core_count())
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def slices(total: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, total)) for first in range(0, total, size)]
