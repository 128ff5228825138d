"""Loads the texts that cells name, and keeps them and their models between cells."""

from typing import Any

import numpy as np
from cachetools import LRUCache

from corpora.storage.versions import load_text
from corpora.tokens import TokenText
from modeling.experiments.plan import DeferredCall, TextSpec
from modeling.lm import leaks

MAX_BYTES = 1 << 30
BYTES_PER_WORD = 70  # A short Python string and its place in a list.


class Workspace(LRUCache):
    """A cache that forgets what was used longest ago once it holds a gigabyte."""

    def __init__(self) -> None:
        # The cache would refuse a larger item, which should instead take the place of all the others.
        super().__init__(MAX_BYTES, getsizeof=lambda value: min(_bytes_in(value, set()), MAX_BYTES))

    def text(self, text: TextSpec, held_out: tuple[TextSpec, ...] = ()) -> TokenText:
        """The text, less its copies of whatever is in `held_out`."""
        # A text that was loaded before its version had tags must be loaded again.
        key = ("text", text.key, bool(text.version.tagged_at), *(other.key for other in held_out))
        if key not in self:
            self[key] = self._load(text, held_out)
        return self[key]

    def call(self, call: DeferredCall, first: Any) -> Any:
        return call.function(first, *map(self._loaded, call.arguments))

    def _load(self, text: TextSpec, held_out: tuple[TextSpec, ...]) -> TokenText:
        if text.steps:
            # Leaks are dropped first, so that a step that selects text never sees them.
            earlier = TextSpec(text.version, text.split, text.steps[:-1])
            return self.call(text.steps[-1], self.text(earlier, held_out))
        if held_out:
            return leaks.without_leaks(self.text(text), list(map(self.text, held_out)))
        return load_text(text.version, text.split)

    def _loaded(self, argument: Any) -> Any:
        if isinstance(argument, tuple):
            return tuple(map(self._loaded, argument))
        return self.text(argument) if isinstance(argument, TextSpec) else argument


def _bytes_in(value: Any, seen: set[int]) -> int:
    """A rough size, which counts shared arrays once."""
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], str | int) and len(value) > 100:
            return BYTES_PER_WORD * len(value)
        return sum(_bytes_in(item, seen) for item in value)
    return _bytes_in(vars(value), seen) if hasattr(value, "__dict__") and not callable(value) else 0
