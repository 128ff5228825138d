"""The interface of a signal: a group of features in the log-linear model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from corpora.tokens import TokenText
from modeling.lm.contexts import Context, Stream
from modeling.lm.training import Training
from modeling.lm.vocabulary import START, Vocabulary

# Given ascending positions and the base model's rows there, adds to rows of log scores.
Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], None]


@dataclass(frozen=True, eq=False)
class Domain:
    """The target source, or all the others together. Each gets its own features, and so its own weights."""

    name: str
    first_source: int
    sources: Sequence[TokenText]
    stream: Stream


def domains_of(training: Training, vocabulary: Vocabulary) -> list[Domain]:
    groups = [("target", 0, training.sources[:1]), ("others", 1, training.sources[1:])]
    return [
        Domain(name, first, sources, Stream(TokenText.concatenate(sources), vocabulary))
        for name, first, sources in groups
        if any(source.word_count for source in sources)
    ]


@dataclass(eq=False)
class Signal(ABC):
    """Some features of every word at every position. `file_format.SIGNALS` lists the subclasses."""

    # Each feature's name, and its weight before tuning, near those tuned on conversation and on news.
    priors: dict[str, float]

    @abstractmethod
    def scorer(self, context: Context, wanted: np.ndarray, weights: np.ndarray) -> Scorer:
        """Begin a document. The scorer adds the sum of the features, each times its weight."""

    @abstractmethod
    def renumbered(self, places: np.ndarray, size: int) -> Self:
        """The same signal for a larger vocabulary, in which word `i` has become `places[i]`."""

    @property
    def notes(self) -> list[str]:
        return []


def spread(values: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
    """Values by word (the last axis) for a larger vocabulary, whose added words were never seen."""
    old = np.full(size, START)  # Added words copy START, which no text holds. UNKNOWN can be common.
    old[places] = np.arange(len(places))
    return np.ascontiguousarray(values[..., old])


def word_shares(ids: np.ndarray, size: int) -> np.ndarray:
    """Relative frequencies, with half an occurrence added so that none is 0."""
    counts = np.bincount(ids, minlength=size) + 0.5
    return (counts / counts.sum()).astype(np.float32)
