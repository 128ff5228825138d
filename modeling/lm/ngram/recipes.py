"""Recipes for plain n-gram models."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field, NonNegativeInt, field_validator

from corpora.tokens import TokenText
from modeling.lm.ngram.estimation.counting import count_ngrams
from modeling.lm.ngram.estimation.counts import NgramCounts
from modeling.lm.ngram.estimation.katz import KatzSmoothing
from modeling.lm.ngram.estimation.kneser_ney import KneserNeySmoothing
from modeling.lm.ngram.estimation.smoothing import Smoothing, estimate
from modeling.lm.ngram.model import NgramModel
from modeling.lm.recipes import Recipe, WordList
from modeling.lm.training import Training
from modeling.lm.vocabulary import Vocabulary

Order = Annotated[int, Field(ge=1, le=6, strict=True)]


class NgramRecipe(Recipe):
    tunes_on_dev: ClassVar[bool] = False
    smoothing: ClassVar[Smoothing]

    order: Order
    cutoffs: tuple[NonNegativeInt, ...] = ()  # From bigrams up: n-grams seen this often or less are dropped.
    vocabulary: WordList | None = None  # A fixed vocabulary. Other words are counted as <unk>.
    top_words: Annotated[int, Field(ge=1)] | None = None  # Keep only this many, the commonest.

    @field_validator("cutoffs")
    @classmethod
    def _cutoffs_ascend(cls, cutoffs: tuple[int, ...]) -> tuple[int, ...]:
        if list(cutoffs) != sorted(cutoffs):
            raise ValueError("a cut-off cannot be lower than the one before it")
        return cutoffs

    def train(self, training: Training) -> NgramModel:
        vocabulary = training.vocabulary or self._own_vocabulary(training.sources)
        return self.estimate(count_ngrams(training.pooled, self.order, vocabulary))

    def estimate(self, counts: NgramCounts) -> NgramModel:
        return estimate(counts, self.smoothing, self.cutoffs)

    def _own_vocabulary(self, sources: Sequence[TokenText]) -> Vocabulary | None:
        if self.top_words is None:
            return None if self.vocabulary is None else Vocabulary.of(self.vocabulary)
        allowed = None if self.vocabulary is None else set(self.vocabulary)
        ranked = [word for word in by_frequency(sources) if allowed is None or word in allowed]
        return Vocabulary.of(ranked[: self.top_words])


class KneserNey(NgramRecipe):
    smoothing: ClassVar[Smoothing] = KneserNeySmoothing()

    order: Order = 4


class Katz(NgramRecipe):
    smoothing: ClassVar[Smoothing] = KatzSmoothing()

    order: Order = 3


def by_frequency(texts: Sequence[TokenText]) -> list[str]:
    """The texts' words, commonest first; ties go alphabetically."""
    totals: Counter[str] = Counter()
    for text in texts:
        totals.update(dict(zip(text.vocabulary, text.frequencies().tolist(), strict=True)))
    return sorted(Vocabulary.of(totals).real_words, key=totals.__getitem__, reverse=True)
