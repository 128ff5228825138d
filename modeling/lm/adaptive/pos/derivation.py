"""Other forms of a word just typed: after "walked", perhaps "walk" and "walking"."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise, permutations

import numpy as np

from corpora.tokens import TokenText

SUFFIX_COUNT = 12
LONGEST_SUFFIX = 4
SHORTEST_BASE = 3
MIN_PROBABILITY = 0.02

# For a suffix ("" among them): how likely a document that has a base with it also has the base with another.
Rules = dict[str, dict[str, float]]


def learn_rules(text: TokenText) -> Rules:
    suffixes = {"", *_commonest_suffixes(text.vocabulary)}
    splits = [_split(word, suffixes) for word in text.vocabulary]
    alone: Counter[str] = Counter()
    together: Counter[tuple[str, ...]] = Counter()
    for start, end in pairwise(text.document_word_starts.tolist()):
        forms = defaultdict(list)
        for word in np.unique(text.ids[start:end]).tolist():
            base, suffix = splits[word]
            if len(base) >= SHORTEST_BASE:
                forms[base].append(suffix)
        for seen in forms.values():
            alone.update(seen)
            together.update(permutations(seen, 2))
    rules: Rules = {suffix: {} for suffix in sorted(suffixes)}
    for (suffix, other), count in sorted(together.items()):
        if count / alone[suffix] >= MIN_PROBABILITY:
            rules[suffix][other] = count / alone[suffix]
    return rules


def derived_forms(word: str, rules: Rules) -> Iterable[tuple[str, float]]:
    base, suffix = _split(word, rules)
    if len(base) < SHORTEST_BASE or not base.isalpha():
        return []
    return [(base + other, probability) for other, probability in rules.get(suffix, {}).items()]


def _commonest_suffixes(words: Sequence[str]) -> list[str]:
    """The endings that most often leave another word when cut off."""
    known = set(words)
    counts = Counter(word[cut:] for word in words for cut in _cuts(word) if word[:cut] in known)
    return [suffix for suffix, _ in counts.most_common(SUFFIX_COUNT)]


def _split(word: str, suffixes: Container[str]) -> tuple[str, str]:
    cut = next((cut for cut in _cuts(word) if word[cut:] in suffixes), len(word))
    return word[:cut], word[cut:]


def _cuts(word: str) -> range:
    return range(max(SHORTEST_BASE, len(word) - LONGEST_SUFFIX), len(word))
