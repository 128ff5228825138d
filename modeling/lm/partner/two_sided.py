"""An n-gram model that reads a dialogue as one sentence, so that a reply depends on the turn before."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from modeling.lm.contexts import Context, Stream
from modeling.lm.model import Model, RowFiller
from modeling.lm.ngram.estimation.counting import count_ids
from modeling.lm.ngram.model import NgramModel
from modeling.lm.ngram.recipes import KneserNey, Order
from modeling.lm.recipes import Recipe
from modeling.lm.training import Training
from modeling.lm.vocabulary import END, LAST_LETTER, Vocabulary

# Stands for END inside a dialogue. It sorts after every real word, so they all keep their ids.
BREAK = LAST_LETTER * 2


class TwoSidedRecipe(Recipe):
    tunes_on_dev: ClassVar[bool] = False

    order: Order = 6

    def train(self, training: Training) -> Model:
        vocabulary = training.vocabulary or Vocabulary.of(training.pooled.vocabulary)
        stream = Stream(training.pooled, vocabulary)
        ids = np.where(stream.ids == END, np.int32(len(vocabulary)), stream.ids)
        ids[stream.document_starts[1:] - 1] = END
        counts = count_ids(ids, Vocabulary([*vocabulary.words, BREAK]), self.order)
        return TwoSided(vocabulary, KneserNey(order=self.order).estimate(counts))


@dataclass(eq=False)
class TwoSided(Model):
    vocabulary: Vocabulary
    ngrams: NgramModel  # Over the vocabulary and BREAK.

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        size = len(self.vocabulary)
        ids = np.where(context.ids == END, np.int32(size), context.known_ids())
        joined = Context(self.ngrams.vocabulary, ids, context.speakers, context.turns, [])
        fill_joined = self.ngrams.start(joined, wanted)

        def fill(positions: np.ndarray, out: np.ndarray) -> None:
            rows = np.empty((len(positions), size + 1), np.float32)
            fill_joined(positions, rows)
            rows[:, END] += rows[:, size]
            out[:, :size], out[:, size:] = rows[:, :size], 0

        return fill

    def describe(self) -> dict[str, Any]:
        return self.ngrams.describe()
