"""Adapting a model to the text around one word of the partner's, while the user waits.

The paper trains a network on a million words that hold the keyword. A pool of ordinary size has a few
thousand, too few for a model of their own, so they only say how much likelier than usual each word is.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import Field

from corpora.arrays.ragged import ranges, starts_of
from corpora.tokens import TokenText
from modeling.lm.contexts import Context, Stream
from modeling.lm.held_out import sample_of, with_dev
from modeling.lm.model import Model, RowFiller
from modeling.lm.recipes import Part, Recipe
from modeling.lm.runs import runs
from modeling.lm.training import Training
from modeling.lm.vocabulary import FIRST_WORD, UNKNOWN, Vocabulary

WhichTurn = Literal["first", "latest"]
MIN_USES, MAX_USES = 10, 1000  # A rarer word picks too little text, and more would only take longer.
REACH = 40  # Words taken on each side of a use, within its document.
PSEUDO_COUNT = 1.0  # Added to a word's count and to the count expected, so that one use says little.
STRENGTHS = np.linspace(0, 1, 11, dtype=np.float32)
TUNING_WORDS = 6000


class KeywordRecipe(Recipe):
    base: Part = Field("mixed-domain", validate_default=True)  # type: ignore[assignment]
    turn: WhichTurn = "first"  # Of the partner's turns, the one whose rarest word is taken.
    control: bool = False  # As much text, but picked at random.

    def train(self, training: Training) -> Model:
        trial = with_dev(training)
        model = self._untuned(trial)
        strength = (
            _best_strength(model, sample_of(trial.dev, TUNING_WORDS, training.seed)) if trial.dev else 0.0
        )
        return replace(model if trial is training else self._untuned(training), strength=strength)

    def _untuned(self, training: Training) -> "KeywordModel":
        base = training.train(self.base)
        base.require_probabilities("be adapted to a keyword")
        pool = Stream(training.pooled, base.vocabulary)
        uses = np.argsort(pool.ids, kind="stable").astype(np.int32)
        use_starts = starts_of(np.bincount(pool.ids, minlength=len(base.vocabulary)))
        index = pool.ids, pool.document_starts, uses, use_starts
        return KeywordModel(base.vocabulary, base, *index, self.turn, self.control, strength=0)


@dataclass(eq=False, repr=False)
class KeywordModel(Model):
    vocabulary: Vocabulary
    base: Model
    pool: np.ndarray  # The training text's ids.
    document_starts: np.ndarray
    uses: np.ndarray  # Word w is at the places uses[use_starts[w] : use_starts[w + 1]] of the pool.
    use_starts: np.ndarray
    turn: WhichTurn
    control: bool
    strength: float

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        fill_base = self.base.start(context, wanted)

        @lru_cache(1)
        def factors_in(turn: int) -> np.ndarray:
            keyword = self.keyword_at(context, int(context.turns.searchsorted(turn)))
            return self.lifts(keyword, context.width) ** self.strength

        def fill(positions: np.ndarray, out: np.ndarray) -> None:
            fill_base(positions, out)
            for turn, span in runs(context.turns[positions]):
                out[span] *= factors_in(turn)
            out /= out.sum(axis=1, keepdims=True)

        return fill

    def describe(self) -> dict[str, Any]:
        return {"strength": round(self.strength, 2), "base": self.base.describe()}

    def keyword_at(self, context: Context, position: int) -> int:
        """UNKNOWN until the partner has said a word that the pool has enough of."""
        partners = np.flatnonzero(context.speakers[:position] != context.speakers[position])
        if not len(partners):
            return UNKNOWN
        turn = context.turns[partners[0 if self.turn == "first" else -1]]
        words = context.ids[slice(*np.searchsorted(context.turns, [turn, turn + 1]))]
        words = words[(words >= FIRST_WORD) & (words < len(self.vocabulary))]
        counts = self.use_starts[words + 1] - self.use_starts[words]
        common = counts >= MIN_USES
        return int(words[common][counts[common].argmin()]) if common.any() else UNKNOWN

    def lifts(self, keyword: int, width: int) -> np.ndarray:
        """How much more often than elsewhere each word is used near the keyword."""
        lifts = np.ones(width, np.float32)
        if keyword != UNKNOWN:
            near = self._text_near(keyword)
            expected = np.diff(self.use_starts) * (len(near) / len(self.pool))
            found = np.bincount(near, minlength=len(expected))
            lifts[FIRST_WORD : len(found)] = ((found + PSEUDO_COUNT) / (expected + PSEUDO_COUNT))[FIRST_WORD:]
        return lifts

    def _text_near(self, keyword: int) -> np.ndarray:
        places = self.uses[slice(*self.use_starts[keyword : keyword + 2])]
        places = places[:: -(-len(places) // MAX_USES)]
        if self.control:
            places = np.random.default_rng(keyword).integers(len(self.pool), size=len(places))
        documents = np.searchsorted(self.document_starts, places, side="right")
        firsts = np.maximum(places - REACH, self.document_starts[documents - 1])
        ends = np.minimum(places + REACH + 1, self.document_starts[documents])
        return self.pool[np.unique(ranges(firsts, ends - firsts))]


def _best_strength(model: KeywordModel, dev: TokenText) -> float:
    gains = np.zeros(len(STRENGTHS))  # In log probability.
    for context in map(model.prepared, Stream(dev, model.vocabulary).contexts()):
        for _, turn in runs(context.turns[:-1]):
            keyword = model.keyword_at(context, turn.start)
            if keyword == UNKNOWN:
                continue
            factors = model.lifts(keyword, context.width) ** STRENGTHS[:, None]
            for positions, rows in model.base.blocks(context, np.arange(turn.start, turn.stop)):
                gains += np.log(factors[:, context.ids[positions]] / (factors @ rows.T)).sum(axis=1)
    return float(STRENGTHS[gains.argmax()])
