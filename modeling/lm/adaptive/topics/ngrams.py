"""Topic adaptation as in Trnka and McCoy 2007 (labelled topics) and Trnka 2008 (each document a topic).

Each topic's n-gram counts are weighted by its relevance and summed. The papers start with equal weights,
which must give the unadapted model, so we keep the base's smoothing: a word's probability is scaled by the
weighted over the plain relative frequency of the longest n-gram that it was seen in.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from corpora.arrays.ragged import owners, starts_of
from modeling.lm.adaptive.arithmetic import kernel
from modeling.lm.adaptive.sparse import Sparse, count_pairs
from modeling.lm.adaptive.topics.relevance import NO_LABELS, Relevance, TopicIndex, assign_topics
from modeling.lm.contexts import Context, Stream
from modeling.lm.model import Model, RowFiller
from modeling.lm.recipes import Part, Recipe
from modeling.lm.training import Training
from modeling.lm.vocabulary import END, Vocabulary

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class TopicNgramsRecipe(Recipe):
    tunes_on_dev: ClassVar[bool] = False

    base: Part = Field("katz", validate_default=True)  # type: ignore[assignment]
    topics: Literal["labels", "documents"] = "documents"
    order: int = Field(3, ge=1, le=6)
    focus: float = Field(0.4, ge=0, lt=1)  # The share of relevance that follows similarity; the rest is even.

    def train(self, training: Training) -> Model:
        base = training.train(self.base)
        base.require_probabilities("be adapted to topics")
        stream, labelled = Stream(training.pooled, base.vocabulary), self.topics == "labels"
        numbers, names = assign_topics(training.sources, labelled)
        topics = numbers[owners(stream.document_starts)]
        tables = [_followers(keys, stream.ids, topics) for keys in history_keys(stream.ids, self.order)]
        counts = count_pairs(topics, stream.ids, len(names))
        lacks_labels = labelled and not all(stream.text.topics)
        return TopicNgrams(base.vocabulary, base, self.focus, names, counts, tables, lacks_labels)


def history_keys(ids: np.ndarray, order: int) -> np.ndarray:
    """A hash of the last 1, 2, ... words of the utterance, at every position and after the last."""
    keys = np.empty((order - 1, len(ids) + 1), np.uint64)
    words, key = np.append(END, ids).astype(np.uint64), np.zeros(len(ids) + 1, np.uint64)
    for length in range(order - 1):
        key = keys[length] = key * HASH_MULTIPLIER + words
        words = np.where(words == END, words, np.roll(words, 1))
    return keys


def _followers(keys: np.ndarray, ids: np.ndarray, topics: np.ndarray) -> list[np.ndarray]:
    """The distinct histories, where each one's entries start, and each entry's word, topic and count."""
    histories, numbers = np.unique(keys[:-1], return_inverse=True)
    ngrams = numbers << 32 | ids
    order = np.argsort(ngrams, kind="stable")
    # A document's tokens lie together, so the stable sort leaves equal entries side by side.
    firsts = np.flatnonzero(np.diff(ngrams[order], prepend=-1) | np.diff(topics[order], prepend=-1))
    counts, kept = np.diff(firsts, append=len(order)).astype(np.float32), order[firsts]
    return [histories, starts_of(np.bincount(numbers[kept])), ids[kept], topics[kept], counts]


@dataclass(eq=False)
class TopicNgrams(Model):
    vocabulary: Vocabulary
    base: Model
    focus: float
    names: list[Any]
    counts: Sparse  # Of each word in each topic.
    tables: list[list[np.ndarray]]  # `_followers` for each length of history.
    lacks_labels: bool

    @cached_property
    def index(self) -> TopicIndex:
        return TopicIndex(self.counts, len(self.vocabulary))

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        fill_base, relevance = self.base.start(context, wanted), Relevance(self.index, context)
        keys_by_length = history_keys(context.known_ids(), len(self.tables) + 1)
        weights = np.ones(self.index.size, np.float32)  # Of each topic; their mean is 1.
        unigram_factors = np.ones(context.width, np.float32)

        def fill(positions: np.ndarray, out: np.ndarray) -> None:
            fill_base(positions, out)
            factors = np.empty_like(out)
            for rows, changed in relevance.runs(positions):
                if changed:
                    self._weigh_topics(relevance, weights, unigram_factors)
                factors[rows] = unigram_factors
                for keys, table in zip(keys_by_length, self.tables, strict=True):
                    _set_factors(keys[positions[rows]], tuple(table), weights, factors[rows])
            out *= factors
            out /= out.sum(axis=1, keepdims=True)

        return fill

    @property
    def notes(self) -> list[str]:
        return super().notes + [NO_LABELS] * self.lacks_labels

    def describe(self) -> dict[str, Any]:
        return {"topics": len(self.names), "base": self.base.describe()}

    def _weigh_topics(self, relevance: Relevance, weights: np.ndarray, unigram_factors: np.ndarray) -> None:
        index, focus = self.index, self.focus
        extra = relevance.weights * np.float32(focus * index.size / relevance.weights.sum())
        weights[:] = 1 - focus
        weights[relevance.topics] += extra
        counts = index.topic_counts(relevance.topics, extra)
        mean = 1 - focus + counts.sum() / index.totals.sum()
        unigram_factors[: len(counts)] = (1 - focus + counts / np.maximum(1, index.totals)) / mean


@kernel
def _set_factors(keys: np.ndarray, table: tuple, weights: np.ndarray, factors: np.ndarray) -> None:
    """For each word seen after the history: the mean weight of its occurrences, over that of all words."""
    histories, starts, words, topics, counts = table
    for index, key in enumerate(keys):
        history = np.searchsorted(histories, key)
        if history == len(histories) or histories[history] != key:
            continue
        first, end = np.uint64(starts[history]), np.uint64(starts[history + 1])
        weighted = plain = 0.0
        for entry in range(first, end):
            weighted += weights[np.uint32(topics[entry])] * counts[entry]
            plain += counts[entry]
        mean, weighted, plain = weighted / plain, 0.0, 0.0
        for entry in range(first, end):
            weighted += weights[np.uint32(topics[entry])] * counts[entry]
            plain += counts[entry]
            if entry + np.uint64(1) == end or words[entry + np.uint64(1)] != words[entry]:
                factors[index, words[entry]] = weighted / (plain * mean)
                weighted = plain = 0.0
