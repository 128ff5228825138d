"""How alike two corpora's words are, from their frequency lists alone."""

from typing import NamedTuple

import numpy as np

from corpora.versions.frequencies import Frequencies


class Likeness(NamedTuple):
    similarity: float  # One minus the Jensen-Shannon divergence in bits: 1 for equal, 0 for no shared word.
    oov_rate: float  # Share of our running words that the other corpus lacks.


def compare(ours: Frequencies, theirs: Frequencies) -> Likeness:
    _, here, there = np.intersect1d(ours.keys, theirs.keys, assume_unique=True, return_indices=True)
    p, q = ours.counts[here] / ours.counts.sum(), theirs.counts[there] / theirs.counts.sum()
    # A word that only one side has adds half its probability to the divergence, and so nothing here.
    similarity = (p * np.log2((p + q) / p) + q * np.log2((p + q) / q)).sum() / 2
    return Likeness(float(similarity), max(0.0, float(1 - p.sum())))
