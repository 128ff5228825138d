"""A base model whose scores are corrected by signals: P(word) is proportional to exp(weights · features)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from corpora.arrays.ragged import starts_of
from modeling.lm.adaptive.arithmetic import softmax
from modeling.lm.adaptive.rescoring.signals.recency import Recency
from modeling.lm.adaptive.rescoring.signals.signal import Scorer, Signal
from modeling.lm.contexts import Context
from modeling.lm.model import Cursor, Model
from modeling.lm.vocabulary import Vocabulary


@dataclass(eq=False)
class Rescored(Model):
    vocabulary: Vocabulary
    base: Model
    signals: list[Signal]
    weights: np.ndarray  # float32, of every signal's features in turn.

    def start(self, context: Context, wanted: np.ndarray) -> "RescoredCursor":
        scorers = [signal.scorer(context, wanted, weights) for signal, weights in self.weighted_signals()]
        first_uses = np.full(len(context.new_words), len(context.ids))
        if any(isinstance(signal, Recency) for signal in self.signals):
            uses = np.flatnonzero(context.ids >= len(self.vocabulary))
            np.minimum.at(first_uses, context.ids[uses] - len(self.vocabulary), uses)
        return RescoredCursor(self.base.start(context, wanted), scorers, first_uses)

    def weighted_signals(self) -> list[tuple[Signal, np.ndarray]]:
        spans = pairwise(starts_of([len(signal.priors) for signal in self.signals]))
        return [
            (signal, self.weights[slice(*span)]) for signal, span in zip(self.signals, spans, strict=True)
        ]

    @property
    def notes(self) -> list[str]:
        return super().notes + [note for signal in self.signals for note in signal.notes]

    def describe(self) -> dict[str, Any]:
        names = [name for signal in self.signals for name in signal.priors]
        weights = {name: round(weight, 3) for name, weight in zip(names, self.weights.tolist(), strict=True)}
        return {"weights": weights, "base": self.base.describe()}


class RescoredCursor:
    def __init__(self, base: Cursor, scorers: list[Scorer], first_uses: np.ndarray) -> None:
        self.base, self.scorers = base, scorers
        self.first_uses = first_uses  # For each new word, the position after which it can be offered.
        self.base_rows = np.empty((0, 0), np.float32)

    def fill(self, positions: np.ndarray, out: np.ndarray) -> None:
        if self.base_rows.shape != out.shape:
            self.base_rows = np.empty_like(out)
        self.base.fill(positions, self.base_rows)
        out.fill(0)
        for add in self.scorers:
            add(positions, self.base_rows, out)
        softmax(out, self.base_rows, positions, self.first_uses)
