"""From counts to a backoff model: what Kneser-Ney and Katz have in common."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from corpora.arrays.threads import parallel_map
from modeling.lm.ngram.estimation.counts import Level, NgramCounts, chunks_of_groups
from modeling.lm.ngram.model import NgramModel


class ContextGroup(NamedTuple):
    """A run of n-grams that holds every continuation of its contexts."""

    part: slice  # Where the run lies in its level.
    contexts: np.ndarray  # Each n-gram's context, counted from the first in the run.
    kept: np.ndarray | None  # Those above the cut-off, if there is one.
    lower: np.ndarray  # Each n-gram's probability without its first word.

    def sum(self, values: np.ndarray) -> np.ndarray:
        """For each context."""
        return np.bincount(self.contexts, values)


# Gives each n-gram's probability and each context's backoff weight.
Smoother = Callable[[ContextGroup], tuple[np.ndarray, np.ndarray]]


class Smoothing(Protocol):
    precision: type[np.floating]  # In which one order's probabilities are handed to the next.

    def unigrams(self, counts: NgramCounts) -> np.ndarray: ...

    def smoother(self, counts: NgramCounts, order: int) -> Smoother: ...


def estimate(counts: NgramCounts, smoothing: Smoothing, cutoffs: Sequence[int] = ()) -> NgramModel:
    """`cutoffs[i]` drops the n-grams of order i + 2 seen that often or less; the last holds from there on."""
    levels = [level for level in counts.levels if len(level.words)]
    model = NgramModel.blank(counts.vocabulary, [level.words for level in levels])
    lower = smoothing.unigrams(counts).astype(smoothing.precision)
    model.probs[model.level(1)] = lower
    limits = np.array([0, *cutoffs]).take(range(len(levels)), mode="clip").tolist()
    for order, level in enumerate(levels[1:], start=2):
        lower = _fill_level(model, order, level, smoothing.smoother(counts, order), lower, limits[order - 1])
    model.finish_links()
    if not any(limits):
        return model
    frequent = [level.counts > (limit or -1) for level, limit in zip(levels, limits, strict=True)]
    return model.only(np.concatenate(frequent))


def _fill_level(
    model: NgramModel, order: int, level: Level, smoother: Smoother, lower: np.ndarray, cutoff: int
) -> np.ndarray:
    stored = model.probs[model.level(order)]
    probs = stored if lower.dtype == stored.dtype else np.empty(len(stored), lower.dtype)
    backoffs = model.backoffs[model.level(order - 1)]
    child_counts = model.children[1:][model.level(order - 1)]

    def fill(part: slice) -> None:
        first = int(level.parents[part.start])
        contexts = np.subtract(level.parents[part], first, dtype=np.intp)
        kept = level.counts[part] > cutoff if cutoff else None
        probs[part], weights = smoother(ContextGroup(part, contexts, kept, lower.take(level.suffixes[part])))
        backoffs[first : first + len(weights)] = weights
        child_counts[first : first + len(weights)] = np.bincount(contexts)

    parallel_map(fill, chunks_of_groups(level.parents))
    if probs is not stored:
        stored[:] = probs
    return probs


def counts_of_counts(counts: np.ndarray, largest: int) -> list[int]:
    """At index r, how many n-grams were seen r times, for r from 1 to `largest`."""
    return [0, *(int(np.count_nonzero(counts == times)) for times in range(1, largest + 1))]


def backoff_weights(seen: np.ndarray, seen_lower: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What makes each context sum to one, given the mass that it and its shorter form give its own words.

    Returns a factor for the context's own probabilities, and its backoff weight. The factor is 1 unless
    they cover every word, or leave no probability for backing off.
    """
    left, room = 1 - seen, 1 - seen_lower
    closed = (room < 1e-9) | (left <= 0)
    weights = np.where(closed, 1e-9, left / np.maximum(room, 1e-9))
    return np.where(closed, 1 / np.maximum(seen, 1e-30), 1.0), weights
