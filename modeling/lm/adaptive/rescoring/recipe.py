"""Trains a rescored model: `topic`, `document-topic` and `adaptive` are this with different signals."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from modeling.lm.adaptive.rescoring.model import Rescored
from modeling.lm.adaptive.rescoring.signals.baseline import Baseline
from modeling.lm.adaptive.rescoring.signals.recency import Recency
from modeling.lm.adaptive.rescoring.signals.signal import Domain, Signal, domains_of
from modeling.lm.adaptive.rescoring.signals.skip_pairs import SkipPairs
from modeling.lm.adaptive.rescoring.signals.topics import Topics
from modeling.lm.adaptive.rescoring.signals.word_classes import WordClasses
from modeling.lm.adaptive.rescoring.tuning import tuned_weights
from modeling.lm.held_out import with_dev
from modeling.lm.model import Model
from modeling.lm.recipes import Part, Recipe
from modeling.lm.training import Training

SignalName = Literal["documents", "topics", "recency", "skip-pairs", "word-classes"]
BUILDERS: dict[SignalName, Callable[[list[Domain]], Sequence[Signal]]] = {
    "documents": partial(Topics.build, labelled=False),
    "topics": partial(Topics.build, labelled=True),
    "recency": Recency.build,
    "skip-pairs": SkipPairs.build,
    "word-classes": WordClasses.build,
}


class RescoredRecipe(Recipe):
    base: Part = Field("mixed-domain", validate_default=True)  # type: ignore[assignment]
    signals: tuple[SignalName, ...] = Field(min_length=1)

    @field_validator("signals")
    @classmethod
    def _without_duplicates(cls, signals: tuple[SignalName, ...]) -> tuple[SignalName, ...]:
        return tuple(dict.fromkeys(signals))

    def train(self, training: Training) -> Model:
        trial = with_dev(training)
        model = self._untuned(trial)
        weights = model.weights if trial.dev is None else tuned_weights(model, trial.dev, training)
        return replace(model if trial is training else self._untuned(training), weights=weights)

    def _untuned(self, training: Training) -> Rescored:
        base = training.train(self.base)
        base.require_probabilities("be rescored")
        domains = domains_of(training, base.vocabulary)
        # Class n-grams largely repeat the base model, so with them the base starts with less weight.
        signals: list[Signal] = [Baseline.build(domains, 0.35 if "word-classes" in self.signals else 0.95)]
        for done, name in enumerate(self.signals):
            training.progress(done, len(self.signals), f"Learning {name.replace('-', ' ')}")
            signals.extend(BUILDERS[name](domains))
        priors = [weight for signal in signals for weight in signal.priors.values()]
        return Rescored(base.vocabulary, base, signals, np.array(priors, np.float32))
