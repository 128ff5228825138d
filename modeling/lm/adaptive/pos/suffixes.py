"""Guesses an unknown word's tags from its ending and its capital, as rare training words suggest."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

LONGEST = 4
# The pseudo-count given to the next shorter ending's estimate.
BACKOFF_WORDS = 3.0


def endings(word: str) -> list[str]:
    """From the shortest, each marked with the kind of the word's first character."""
    shape = "A" if word[0].isupper() else "0" if word[0].isdigit() else "a"
    return ["", *(shape + word[len(word) - length :] for length in range(min(LONGEST + 1, len(word))))]


def learn_endings(words: Sequence[str], tags: Sequence[int], tag_count: int) -> tuple[list[str], np.ndarray]:
    """The endings that several of these tagged words share, and how many of them have each tag."""
    found: dict[str, list[int]] = defaultdict(list)
    for word, tag in zip(words, tags, strict=True):
        for ending in endings(word):
            found[ending].append(tag)
    shared = [ending for ending, seen in found.items() if len(seen) > 1]
    counts = np.array([np.bincount(found[ending], minlength=tag_count) for ending in shared], np.float32)
    return shared, counts.reshape(len(shared), tag_count)


def guess_tags(
    words: Sequence[str], rows: dict[str, int], counts: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """P(tag | word), by word and tag: each longer ending refines what the shorter ones said."""
    guesses = np.tile(prior, (len(words), 1))
    for of_one_length in zip_longest(*map(endings, words)):
        found = np.array([rows.get(ending, -1) for ending in of_one_length])
        known = found >= 0
        seen = counts[found[known]]
        guesses[known] = (seen + BACKOFF_WORDS * guesses[known]) / (seen.sum(axis=1)[:, None] + BACKOFF_WORDS)
    return guesses
