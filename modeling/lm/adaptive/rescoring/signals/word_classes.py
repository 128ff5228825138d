"""How likely each class of word is to come next, by n-gram models over classes found in the text."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from modeling.lm.adaptive.arithmetic import TINY, kernel
from modeling.lm.adaptive.rescoring.clustering import FIRST_CLASS, RARE, cluster
from modeling.lm.adaptive.rescoring.signals.signal import Domain, Scorer, Signal, spread, word_shares
from modeling.lm.contexts import Context
from modeling.lm.ngram.estimation.counting import count_ids
from modeling.lm.ngram.model import NgramModel
from modeling.lm.ngram.recipes import KneserNey
from modeling.lm.vocabulary import UNKNOWN, Vocabulary

# The number of classes, and the order of the model over them.
LEVELS = {50: 4, 150: 3, 500: 3}
# Rows of classes are short, so many are worked out at once. Simulation is about a sixth slower without this.
POSITIONS_AT_ONCE = 128


@dataclass(eq=False)
class WordClasses(Signal):
    """Words that share a class at every level are of one kind, and are scored once."""

    kinds: np.ndarray  # Of each word.
    classes: np.ndarray  # By level and kind.
    models: list[list[NgramModel]]  # By level and domain.
    shares: list[list[np.ndarray]]  # Of each class, by level and domain.

    @classmethod
    def build(cls, domains: list[Domain]) -> list[Self]:
        texts = [domain.stream.ids for domain in domains]
        classes = cluster(np.concatenate(texts), len(domains[0].stream.vocabulary), list(LEVELS))
        models, shares = [], []
        for assigned, (count, order) in zip(classes, LEVELS.items(), strict=True):
            names = Vocabulary.of(f"{number:04}" for number in range(RARE, FIRST_CLASS + count))
            recipe = KneserNey(order=order)
            models.append([recipe.estimate(count_ids(assigned[ids], names, order)) for ids in texts])
            shares.append([word_shares(assigned[ids], len(names)) for ids in texts])
        priors = {
            f"{count} classes in {domain.name}": 0.22 / len(domains) for count in LEVELS for domain in domains
        }
        distinct, kinds = np.unique(classes, axis=1, return_inverse=True)
        return [cls(priors, kinds.astype(np.uint16), distinct.astype(np.uint16, order="C"), models, shares)]

    def scorer(self, context: Context, wanted: np.ndarray, weights: np.ndarray) -> Scorer:
        return _ClassScorer(self, context, wanted, weights.reshape(len(self.models), -1)).add

    def renumbered(self, places: np.ndarray, size: int) -> Self:
        return replace(self, kinds=spread(self.kinds, places, size))


class _ClassScorer:
    def __init__(
        self, signal: WordClasses, context: Context, wanted: np.ndarray, weights: np.ndarray
    ) -> None:
        self.signal, self.wanted = signal, wanted
        self.kinds = np.append(signal.kinds, np.full(len(context.new_words), signal.kinds[UNKNOWN]))
        self.parts = []
        for level, domain in np.argwhere(weights).tolist():
            model = signal.models[level][domain]
            ids = signal.classes[level][self.kinds[context.ids]].astype(np.int32)
            cursor = model.start(Context(model.vocabulary, ids, context.speakers, context.turns, []), wanted)
            self.parts.append((level, cursor, signal.shares[level][domain], weights[level, domain]))
        self.done = 0
        self.ready = np.empty((0, 0, 0), np.float32)

    def add(self, positions: np.ndarray, base: np.ndarray, scores: np.ndarray) -> None:
        while len(scores):
            if not len(self.ready):
                self.ready = self._next_class_scores()
            count = min(len(scores), len(self.ready))
            _add_by_kind(self.ready[:count], self.signal.classes, self.kinds, scores)
            self.ready, scores = self.ready[count:], scores[count:]

    def _next_class_scores(self) -> np.ndarray:
        """By position, level and class."""
        positions = self.wanted[self.done : self.done + POSITIONS_AT_ONCE]
        self.done += len(positions)
        shares = self.signal.shares
        scores = np.zeros((len(positions), len(shares), len(shares[-1][0])), np.float32)
        for level, cursor, class_shares, weight in self.parts:
            rows = np.empty((len(positions), len(class_shares)), np.float32)
            cursor.fill(positions, rows)
            scores[:, level, : len(class_shares)] += weight * np.log(rows / class_shares + TINY)
        return scores


@kernel
def _add_by_kind(
    class_scores: np.ndarray, classes: np.ndarray, kinds: np.ndarray, scores: np.ndarray
) -> None:
    by_kind = np.empty(classes.shape[1], np.float32)
    for index in range(len(class_scores)):
        by_kind[:] = 0
        for level in range(len(classes)):
            by_class, members = class_scores[index, level], classes[level]
            for kind in range(len(by_kind)):
                by_kind[kind] += by_class[members[kind]]
        total = scores[index]
        for word in range(len(kinds)):
            total[word] += by_kind[kinds[word]]
