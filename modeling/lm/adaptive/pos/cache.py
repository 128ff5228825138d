"""The cache of P(word | tag), and its weight against the trained P(word | tag)."""

from array import array
from collections.abc import Iterator
from typing import Literal, TypedDict

import numpy as np

from modeling.lm.adaptive.arithmetic import kernel
from modeling.lm.vocabulary import END, FIRST_WORD

Weighting = Literal["fixed", "wins", "wins-by-tag"]
Token = tuple[int, int, float]  # A word, its tag, and P(word | tag) in training.


class CacheSettings(TypedDict):
    weighting: Weighting
    weight: float  # The cache's weight if it is fixed, or else its initial weight.
    initial_wins: float  # Split between the trained model and the cache by `weight`.
    decay: float  # Multiplies the wins before each new one.


class TagCache:
    """Learns an utterance only when it is finished, since only then are its tags clear."""

    def __init__(
        self,
        settings: CacheSettings,
        tag_count: int,
        tokens: Iterator[Token],
        forms: dict[int, list[tuple[int, int, float]]],
    ) -> None:
        self.settings, self.tokens, self.forms = settings, tokens, forms
        self.read = 0
        self.unfinished: list[Token] = []
        # An entry for each (word, tag), in arrays that grow cheaply and that NumPy can read at once.
        self.entries: dict[tuple[int, int], int] = {}
        self.words, self.tags, self.counts = array("i"), array("i"), array("d")
        self.totals = [0.0] * tag_count
        groups = tag_count if settings["weighting"] == "wins-by-tag" else 1
        first = [settings["initial_wins"] * share for share in (1 - settings["weight"], settings["weight"])]
        self.wins = [first.copy() for _ in range(groups)]  # The trained model's and the cache's.
        self._gather()

    def add(self, position: int, expected: np.ndarray, row: np.ndarray) -> np.ndarray:
        """Adds the cache's part of a row, and returns what is left of each tag's probability."""
        learnt = False
        for _ in range(self.read, position):
            token = next(self.tokens)
            if token[0] == END:
                self._learn(self.unfinished)
                self.unfinished, learnt = [], True
            elif token[0] >= FIRST_WORD:
                self.unfinished.append(token)
        self.read = position
        if learnt:
            self._gather()
        add_emissions(*self.emissions, expected * self.weights, row)
        return expected * (1 - self.weights)

    def _learn(self, utterance: list[Token]) -> None:
        if self.settings["weighting"] != "fixed":
            for token in utterance:
                self._count_win(*token)
        for word, tag, _ in utterance:
            for form in [(word, tag, 1.0), *self.forms.get(word, [])]:
                self._count(*form)

    def _count(self, word: int, tag: int, count: float) -> None:
        entry = self.entries.setdefault((word, tag), len(self.entries))
        if entry == len(self.words):
            self.words.append(word)
            self.tags.append(tag)
            self.counts.append(0)
        self.counts[entry] += count
        self.totals[tag] += count

    def _count_win(self, word: int, tag: int, trained: float) -> None:
        entry = self.entries.get((word, tag))
        cached = 0 if entry is None else self.counts[entry] / self.totals[tag]
        if cached != trained:
            wins = self.wins[tag % len(self.wins)]
            wins[:] = [count * self.settings["decay"] for count in wins]
            wins[cached > trained] += 1

    def _gather(self) -> None:
        tags, totals, wins = np.array(self.tags), np.array(self.totals), np.array(self.wins)
        self.emissions = np.array(self.words), tags, (np.array(self.counts) / totals[tags]).astype(np.float32)
        # Neither side may lose all its weight, or its words could not be offered. An empty cache has none.
        shares = np.clip(wins[:, 1] / wins.sum(axis=1), 1e-4, 1 - 1e-4)
        self.weights = (shares * (totals > 0)).astype(np.float32)


@kernel
def add_emissions(
    words: np.ndarray, tags: np.ndarray, emissions: np.ndarray, expected: np.ndarray, row: np.ndarray
) -> None:
    for entry in range(len(words)):
        row[np.uint32(words[entry])] += expected[np.uint32(tags[entry])] * emissions[entry]
