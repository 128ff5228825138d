"""A weighted sum of models. An n-gram model's weight may depend on how well it knows the history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corpora.tokens import TokenText
from modeling.lm.adaptive.arithmetic import add_weighted
from modeling.lm.adaptive.mixing.em import shares
from modeling.lm.adaptive.mixing.widening import widen
from modeling.lm.contexts import Context, Stream
from modeling.lm.model import Cursor, Model
from modeling.lm.ngram.model import NgramModel
from modeling.lm.vocabulary import Vocabulary


def familiarities(
    models: Sequence[Model], ids: np.ndarray, positions: np.ndarray, by_history: bool
) -> np.ndarray:
    """By model and position, each n-gram model's `familiarity` with the history; 0 for other models."""
    grades = np.zeros((len(models), len(positions)), np.int64)
    for place, model in enumerate(models):
        if by_history and isinstance(model, NgramModel):
            grades[place] = model.familiarity(ids, positions)
    return grades


@dataclass(eq=False)
class Mixture(Model):
    vocabulary: Vocabulary
    models: list[Model]  # All over `vocabulary`.
    weights: np.ndarray  # By model and familiarity, or in one column. Normalised at each position.
    mean_shares: list[float]  # Over the dev text, for people to read.

    @classmethod
    def of(cls, models: Sequence[Model], weights: np.ndarray) -> "Mixture":
        """Over the union of the models' vocabularies."""
        for model in models:
            model.require_probabilities("be mixed")
        vocabulary = Vocabulary.union([model.vocabulary for model in models])
        table = weights.reshape(len(models), -1)
        widened = [widen(model, vocabulary) for model in models]
        return cls(vocabulary, widened, table, (table.sum(axis=1) / table.sum()).tolist())

    def over(self, vocabulary: Vocabulary) -> "Mixture":
        return replace(
            self, vocabulary=vocabulary, models=[widen(model, vocabulary) for model in self.models]
        )

    @property
    def only_ngrams(self) -> list[NgramModel]:
        """The parts, if all are n-gram models, which the simulator types more quickly."""
        ngrams = [model for model in self.models if isinstance(model, NgramModel)]
        return ngrams if len(ngrams) == len(self.models) else []

    def shares(self, ids: np.ndarray, positions: np.ndarray) -> np.ndarray:
        last = self.weights.shape[1] - 1
        # Trained again with the held-out text, a part may know longer histories than were weighted.
        return shares(self.weights, np.minimum(last, familiarities(self.models, ids, positions, last > 0)))

    def start(self, context: Context, wanted: np.ndarray) -> Cursor:
        return _MixtureCursor(
            [model.start(context, wanted) for model in self.models], self.shares(context.ids, wanted)
        )

    def probabilities(self, text: TokenText) -> np.ndarray:
        ids = Stream(text, self.vocabulary).ids
        found = np.array([model.probabilities(text) for model in self.models])
        return (self.shares(ids, np.arange(len(ids))) * found).sum(axis=0)

    def as_ngram(self) -> NgramModel:
        from modeling.lm.ngram.merging import merge

        # Any other part has one weight, whatever the n-gram model made from it knows of the history.
        graded = np.array([[isinstance(model, NgramModel)] for model in self.models])
        weights = np.where(graded, self.weights, self.weights[:, :1])
        return merge([model.as_ngram() for model in self.models], weights)

    def describe(self) -> dict[str, Any]:
        return {
            "weights": [round(share, 4) for share in self.mean_shares],
            "parts": [model.describe() for model in self.models],
        }


@dataclass
class _MixtureCursor:
    cursors: list[Cursor]
    shares: np.ndarray  # By model, at the wanted positions that are still to come.

    def fill(self, positions: np.ndarray, out: np.ndarray) -> None:
        rows = np.empty_like(out)
        out.fill(0)
        for cursor, weights in zip(self.cursors, self.shares, strict=True):
            cursor.fill(positions, rows)
            add_weighted(rows, weights, out)
        self.shares = self.shares[:, len(positions) :]
