"""A network's states after recent texts, so that a text one word longer costs only that word.

The longest shared prefix is looked up, not an equal key, which is why cachetools is not used.
"""

from collections import deque
from threading import Lock
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")


class PrefixCache(Generic[T]):
    """States are never changed once they are kept, so conversations can share one."""

    def __init__(self, size: int) -> None:
        self.entries: deque[tuple[np.ndarray, T]] = deque(maxlen=size)
        self.lock = Lock()

    def keep(self, ids: np.ndarray, state: T) -> None:
        """This state replaces those of the text's prefixes."""
        with self.lock:
            others = [entry for entry in self.entries if _shared(entry[0], ids) < len(entry[0])]
            self.entries.clear()
            self.entries.extend([*others, (ids, state)])

    def matches(self, ids: np.ndarray) -> list[tuple[int, int, T]]:
        """For each kept text: how many ids it starts with in common with these, its length, and its state."""
        with self.lock:
            return [(_shared(kept, ids), len(kept), state) for kept, state in self.entries]


def _shared(first: np.ndarray, second: np.ndarray) -> int:
    length = min(len(first), len(second))
    return int(np.append(first[:length] != second[:length], True).argmax())
