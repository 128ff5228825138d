"""The word counts that a version's index holds. No Django."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.versions.splits import key_of


class Frequencies(NamedTuple):
    """Counts of lower-cased words, by their sorted hashes, so that two lists join without any strings."""

    keys: NDArray[np.uint64]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Frequencies":
        folded: Counter[int] = Counter()
        for word, count in counts.items():
            folded[key_of(word.lower())] += count
        keys = sorted(folded)
        return cls(np.array(keys, np.uint64), np.array([folded[key] for key in keys], np.int64))
