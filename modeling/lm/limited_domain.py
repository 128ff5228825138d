"""Adding a small sample of a topic to a base model (Rudnicky 1995)."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from modeling.lm.files import load_model
from modeling.lm.ngram.assembly import context_numbers, set_level
from modeling.lm.ngram.merging import interpolate, merge, model_with_ngrams, ngrams_over
from modeling.lm.ngram.model import NgramModel
from modeling.lm.recipes import Part, Recipe, local_path
from modeling.lm.training import Training
from modeling.lm.vocabulary import FIRST_WORD, UNKNOWN, Vocabulary
from turnloom_core.foundation.errors import UserError


@dataclass(eq=False, repr=False)
class ExtendedModel(NgramModel):
    added: list[int]  # The n-grams of each order that the base model lacked.
    sample_oov_rate: float  # Of the sample, under the base model.

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "ngrams_added": self.added, "sample_oov_rate": self.sample_oov_rate}


class LimitedDomain(Recipe):
    """The first source is the sample. The base is trained on the others, unless it comes from a file."""

    tunes_on_dev: ClassVar[bool] = False

    base: Part = Field("katz", validate_default=True)  # type: ignore[assignment]
    base_file: str | None = None
    sample: Part = Field("katz", validate_default=True)  # type: ignore[assignment]
    base_weight: Annotated[float, Field(gt=0, lt=1)] = 0.95
    # Which of the sample's n-grams come in: all, those that hold a new word, or just the new words.
    keep: Literal["all", "new-words", "unigrams"] = "all"

    @field_validator("base_file")
    @classmethod
    def _resolve_base_file(cls, name: str | None, info: ValidationInfo) -> str | None:
        return name and str(local_path(name, info))

    def train(self, training: Training) -> NgramModel:
        text, *others = training.sources
        if bool(others) == bool(self.base_file):
            raise UserError(
                "limited-domain takes the topic's sample as its first source, and then either more sources "
                "for the base model or a recipe with `base_file`."
            )
        base = (
            load_model(self.base_file) if self.base_file else training.on(others).train(self.base)
        ).as_ngram()
        sample = training.on([text]).train(self.sample).as_ngram()
        weights = [self.base_weight, 1 - self.base_weight]
        if self.keep == "all":
            merged = merge([base, sample], weights)
        else:
            merged = _with_new_words(base, sample, weights, 1 if self.keep == "unigrams" else sample.order)
        words = base.vocabulary.ids(text.vocabulary)[text.ids[~text.placeholders()]]
        return ExtendedModel(
            **{field.name: getattr(merged, field.name) for field in fields(merged)},
            added=[
                after - before
                for after, before in zip(merged.sizes, base.sizes + [0] * merged.order, strict=False)
            ],
            sample_oov_rate=float(np.mean(words == UNKNOWN)) if len(words) else 0.0,
        )


def _with_new_words(base: NgramModel, sample: NgramModel, weights: list[float], longest: int) -> NgramModel:
    """N-grams that hold a new word get the interpolated probability; the others only make room."""
    vocabulary = Vocabulary.union([base.vocabulary, sample.vocabulary])
    is_new = base.vocabulary.ids(vocabulary.words) == UNKNOWN
    is_new[:FIRST_WORD] = False
    listed: list[np.ndarray] = []
    chosen = np.empty((0, max(base.order, longest) + 1), np.int32)
    for order in range(max(base.order, longest), 1, -1):
        own = ngrams_over(sample, order, vocabulary)
        # Decoders expect both shorter forms of every n-gram to be listed too.
        chosen = np.vstack([own[is_new[own].any(axis=1) & (order <= longest)], chosen[:, 1:], chosen[:, :-1]])
        listed.insert(0, np.vstack([ngrams_over(base, order, vocabulary), chosen]))
    merged = model_with_ngrams(vocabulary, listed)
    for order in range(1, merged.order + 1):
        ngrams, contexts = merged.ngrams(order), context_numbers(merged, order)
        added = is_new[ngrams].any(axis=1)
        own = interpolate([base, sample], weights, vocabulary, ngrams[added])
        room = 1 - np.bincount(contexts[added], own, contexts[-1] + 1)
        probs = interpolate([base], [1], vocabulary, ngrams) * room[contexts]
        probs[added] = own
        set_level(merged, ngrams, probs)
    return merged
