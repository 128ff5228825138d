"""The word caches of Trnka 2010: the document's own words, or pairs of words, joined to a base model."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from modeling.lm.adaptive.arithmetic import TINY
from modeling.lm.contexts import Context
from modeling.lm.model import Model, RowFiller
from modeling.lm.recipes import Part, Recipe
from modeling.lm.training import Training
from modeling.lm.vocabulary import END, FIRST_WORD, MARKERS, UNKNOWN, Vocabulary

Combination = Literal["before", "after", "linear", "geometric"]
# Added to every count in a geometric combination, where a 0 would rule the word out.
GEOMETRIC_FLOOR = 0.1
# The most uses that a cache holds, which bounds the work at a position however long the document.
CAPACITY = 5000
SENTENCE_ENDS = ".?!。"


class WordCacheRecipe(Recipe):
    tunes_on_dev: ClassVar[bool] = False

    base: Part = Field("kneser-ney", validate_default=True)  # type: ignore[assignment]
    counts: Literal["unigrams", "bigrams", "names"] = "unigrams"
    combine: Combination = "linear"
    weight: float = Field(0.1, gt=0, lt=1)  # The cache's, in a linear or geometric combination.
    half_life: float | None = Field(None, ge=1)  # In words. Without one, nothing fades.

    def train(self, training: Training) -> Model:
        base = training.train(self.base)
        if self.combine in ("linear", "geometric"):
            base.require_probabilities(f"be part of a {self.combine} combination")
        return WordCache(base.vocabulary, base, self.counts, self.combine, self.weight, self.half_life)


@dataclass(eq=False)
class WordCache(Model):
    vocabulary: Vocabulary
    base: Model
    counts: str
    combine: Combination
    weight: float
    half_life: float | None

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        fill_base = self.base.start(context, wanted)
        # The cache consulted at each position: one for each previous word, or one for all.
        keys = np.append(END, context.ids) * (self.counts == "bigrams")
        caches = self._uses_by_key(context, keys)

        def fill(positions: np.ndarray, out: np.ndarray) -> None:
            fill_base(positions, out)
            for position, row in zip(positions.tolist(), out, strict=True):
                uses = caches.get(keys[position], np.empty(0, int))
                if len(uses := uses[: np.searchsorted(uses, position)][-CAPACITY:]):
                    words, slots = np.unique(context.ids[uses], return_inverse=True)
                    fading = 0.5 ** ((position - 1 - uses) / (self.half_life or np.inf))
                    counts = np.bincount(slots, np.maximum(fading, 1e-9))
                    COMBINATIONS[self.combine](row, words, counts, self.weight)

        return fill

    def _uses_by_key(self, context: Context, keys: np.ndarray) -> dict[int, np.ndarray]:
        """The positions of the words that enter each cache."""
        kept = context.ids >= FIRST_WORD
        if self.counts == "names":
            pairs = pairwise([MARKERS[END], *context.words()])
            kept &= np.array([_is_name(word, previous, context.vocabulary) for previous, word in pairs], bool)
        uses = defaultdict(list)
        for position in np.flatnonzero(kept).tolist():
            uses[keys[position]].append(position)
        return {key: np.array(positions) for key, positions in uses.items()}

    @property
    def normalised(self) -> bool:
        return self.combine in ("linear", "geometric")

    def describe(self) -> dict[str, Any]:
        return {"base": self.base.describe()}


def _is_name(word: str, previous: str, known: Vocabulary) -> bool:
    """Capitalised, or unknown: in text without capitals, that is the only sign of a name."""
    opens_sentence = previous == MARKERS[END] or previous[-1] in SENTENCE_ENDS
    if word.split("'")[0] == "I" or (opens_sentence and word.lower() in known):
        return False
    return word[0].isupper() or word not in known


def _before(row: np.ndarray, words: np.ndarray, counts: np.ndarray, weight: float) -> None:
    """Cached words lead, by count and then by the base's score. Words equal in both stay tied."""
    # Complex numbers sort by their real part, then by their imaginary part.
    _, ranks = np.unique(counts + 1j * row[words], return_inverse=True)
    row[words] = row.max() + 1 + ranks


def _after(row: np.ndarray, words: np.ndarray, counts: np.ndarray, weight: float) -> None:
    """Cached words that the base does not offer take the places that it leaves empty."""
    row[words] = np.where(row[words] > 0, row[words], TINY * (1 + counts / counts.sum()))


def _linear(row: np.ndarray, words: np.ndarray, counts: np.ndarray, weight: float) -> None:
    row *= 1 - weight
    row[words] += weight * counts / counts.sum()


def _geometric(row: np.ndarray, words: np.ndarray, counts: np.ndarray, weight: float) -> None:
    row[words] = np.where(row[words] > 0, row[words], max(TINY, row[UNKNOWN]))
    row **= 1 - weight
    row[words] *= (1 + counts / GEOMETRIC_FLOOR) ** weight
    row /= row.sum()


COMBINATIONS = {"before": _before, "after": _after, "linear": _linear, "geometric": _geometric}
