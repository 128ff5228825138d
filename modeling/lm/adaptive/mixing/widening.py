"""A model over a larger vocabulary than it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modeling.lm.contexts import Context
from modeling.lm.model import Model, RowFiller
from modeling.lm.vocabulary import UNKNOWN, Vocabulary


def widen(model: Model, vocabulary: Vocabulary) -> Model:
    """A model that has `with_vocabulary` renumbers its own arrays, and needs no wrapper."""
    if model.vocabulary == vocabulary:
        return model
    return (
        model.with_vocabulary(vocabulary) if hasattr(model, "with_vocabulary") else Widened(vocabulary, model)
    )


def columns_of(context: Context, words: Sequence[str]) -> np.ndarray:
    """Where each word is in a row of scores; UNKNOWN if it has no place."""
    new = {word: len(context.vocabulary) + place for place, word in enumerate(context.new_words)}
    known = context.vocabulary.index
    return np.array([known.get(word) or new.get(word, UNKNOWN) for word in words], np.int64)


@dataclass(eq=False)
class Widened(Model):
    """The wrapped model still treats the added words as outside its vocabulary."""

    vocabulary: Vocabulary
    model: Model

    @cached_property
    def places(self) -> np.ndarray:
        return self.vocabulary.ids(self.model.vocabulary.words)

    def with_vocabulary(self, vocabulary: Vocabulary) -> Model:
        return Widened(vocabulary, self.model)

    def describe(self) -> dict[str, Any]:
        return self.model.describe()

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        inner = self.model.prepared(context.with_vocabulary(self.model.vocabulary))
        columns = np.append(self.places, columns_of(context, inner.new_words))
        fill_inner = self.model.start(inner, wanted)

        def fill(positions: np.ndarray, out: np.ndarray) -> None:
            rows = np.empty((len(positions), len(columns)), np.float32)
            fill_inner(positions, rows)
            out[:] = 0
            out[:, columns] = rows

        return fill
