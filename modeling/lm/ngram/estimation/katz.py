"""Katz's backoff (1987) with Good-Turing discounts."""

import numpy as np

from modeling.lm.ngram.estimation.counts import NgramCounts
from modeling.lm.ngram.estimation.smoothing import ContextGroup, Smoother, backoff_weights, counts_of_counts
from modeling.lm.vocabulary import START

LARGEST_DISCOUNTED = 5


class KatzSmoothing:
    # A backoff weight divides by one minus a sum of these, which single precision would ruin.
    precision: type[np.floating] = np.float64

    def unigrams(self, counts: NgramCounts) -> np.ndarray:
        seen = counts.levels[0].counts
        own = seen * _ratios(seen).take(seen, mode="clip")
        probs = own / (counts.total + (own.sum() == counts.total))
        unseen = seen == 0
        unseen[START] = False
        if not unseen.any():
            return probs / probs.sum()
        probs[unseen] = (1 - probs.sum()) / np.count_nonzero(unseen)
        return probs

    def smoother(self, counts: NgramCounts, order: int) -> Smoother:
        seen = counts.levels[order - 1].counts
        ratios = _ratios(seen)

        def smooth(group: ContextGroup) -> tuple[np.ndarray, np.ndarray]:
            own, lower = seen[group.part].astype(np.float64), group.lower
            totals = group.sum(own)
            own *= ratios.take(seen[group.part], mode="clip")
            if group.kept is not None:
                own, lower = own * group.kept, lower * group.kept
            discounted = group.sum(own)
            # A context whose counts are all too large to discount would leave nothing for other words.
            totals += discounted == totals
            factors, weights = backoff_weights(discounted / totals, group.sum(lower))
            return own * (factors / totals).take(group.contexts), weights

        return smooth


def _ratios(counts: np.ndarray) -> np.ndarray:
    """At index r, the share of a count r that is kept. The last, 1, holds for all larger counts."""
    seen = counts_of_counts(counts, LARGEST_DISCOUNTED + 1)
    # Good-Turing needs counts of counts that fall steadily. In a small text only the first few do.
    for largest in range(LARGEST_DISCOUNTED, 1, -1):
        if not all(seen[1 : largest + 2]):
            continue
        common = (largest + 1) * seen[largest + 1] / seen[1]
        turing = [(times + 1) * seen[times + 1] / (times * seen[times]) for times in range(1, largest + 1)]
        if all(common < ratio < 1 for ratio in turing):
            return np.array([1.0, *((ratio - common) / (1 - common) for ratio in turing), 1.0])
    return np.array([1.0, *(1 - 0.5 / times for times in range(1, LARGEST_DISCOUNTED + 1)), 1.0])
