"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of KenLM's `lmplz`."""

import numpy as np

from modeling.lm.ngram.estimation.counts import NgramCounts
from modeling.lm.ngram.estimation.smoothing import ContextGroup, Smoother, counts_of_counts
from modeling.lm.vocabulary import START

# For counts of 0, 1, 2 and more, when a text is too small or repetitive to estimate its own.
FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


class KneserNeySmoothing:
    precision: type[np.floating] = np.float32

    def unigrams(self, counts: NgramCounts) -> np.ndarray:
        adjusted = _adjusted_counts(counts, 1)
        taken = _discounts(adjusted).take(adjusted, mode="clip")
        probs = (adjusted - taken + taken.sum() / (len(adjusted) - 1)) / adjusted.sum(dtype=np.int64)
        probs[START] = 0
        return probs

    def smoother(self, counts: NgramCounts, order: int) -> Smoother:
        adjusted = _adjusted_counts(counts, order)
        discounts = _discounts(adjusted)

        def smooth(group: ContextGroup) -> tuple[np.ndarray, np.ndarray]:
            own = adjusted[group.part].astype(np.float64)
            totals = group.sum(own)
            own -= discounts.take(adjusted[group.part], mode="clip")
            if group.kept is not None:
                own *= group.kept
            own /= totals.take(group.contexts)
            weights = 1 - group.sum(own)
            own += weights.take(group.contexts) * group.lower
            return own, weights

        return smooth


def _adjusted_counts(counts: NgramCounts, order: int) -> np.ndarray:
    """Below the highest order, the number of different words that precede an n-gram."""
    level = counts.levels[order - 1]
    if order == len(counts.levels):
        return level.counts
    preceded = np.zeros(len(level.counts), np.int32)
    np.add.at(preceded, counts.levels[order].suffixes, np.int32(1))
    # Nothing precedes an n-gram that opens with START, so it keeps its own count.
    np.copyto(preceded, level.counts, where=preceded == 0)
    return preceded


def _discounts(adjusted: np.ndarray) -> np.ndarray:
    """Chen and Goodman's equation 26."""
    seen = counts_of_counts(adjusted, 4)
    if not all(seen[1:4]):
        return np.array(FALLBACK_DISCOUNTS)
    y = seen[1] / (seen[1] + 2 * seen[2])
    discounts = [times - (times + 1) * y * seen[times + 1] / seen[times] for times in (1, 2, 3)]
    return np.array([0.0, *discounts] if min(discounts) > 1e-6 else FALLBACK_DISCOUNTS)
