"""How a model is measured."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from turnloom_core.foundation.errors import UserError

USUAL_WINDOWS = range(1, 11)
LARGEST_WINDOW = 1_000_000


@dataclass(frozen=True)
class Settings:
    window: int = 5  # The length of the list.
    core_words: Sequence[str] = ()  # Neither shown nor counted, in any case.
    turns: Sequence[int] = ()  # The turns that are typed, from 1; all if empty.
    repeat: bool = True  # Whether a word that was passed over may be shown again for the same word.

    def __post_init__(self) -> None:
        if not 1 <= self.window <= LARGEST_WINDOW:
            raise UserError(f"The window must hold from 1 to {LARGEST_WINDOW:,} words, not {self.window}.")
        if any(turn < 1 for turn in self.turns):
            raise UserError("Turns are counted from 1.")

    @property
    def windows(self) -> list[int]:
        """Every window that one run measures."""
        return sorted({*USUAL_WINDOWS, self.window}) if self.repeat else [self.window]

    def summary(self) -> dict[str, Any]:
        core = sorted(set(self.core_words))
        digest = hashlib.sha256("\n".join(core).encode()).hexdigest()[:8]
        return {
            "window": self.window,
            "core": f"{len(core)}@{digest}" if core else "none",
            "turns": ",".join(map(str, sorted(set(self.turns)))) or "all",
            "repeat": "yes" if self.repeat else "no",
        }
