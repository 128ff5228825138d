"""Ranks a word from an n-gram model's trie, without scoring the whole vocabulary.

A context's words are in alphabetical order, so the count moves outwards from the word, through ever shorter
prefixes. It skips each block of nodes whose highest probability is too low.

This is kept beside the way for any model because it is four times as fast on Switchboard, and gains more
with a larger vocabulary. From rows alone, simulation is just under 1,000 times as fast as Presage's.
"""

import numpy as np
from numba import njit

from modeling.evaluation.keystrokes.costs import CostTable, count_keystrokes, outranks
from modeling.evaluation.keystrokes.lexicon import Lexicon
from modeling.lm.ngram.kernels.queries import ABSENT, find_child, find_contexts, lower_bound, probability
from modeling.lm.ngram.model import Trie

BLOCK = 32  # Nodes. A power of two.


def block_maxima(probs: np.ndarray) -> np.ndarray:
    """The highest probability in each block of nodes."""
    return np.maximum.reduceat(probs, np.arange(0, len(probs), BLOCK))


@njit(cache=True, nogil=True)
def count_from_trie(
    table: CostTable, lexicon: Lexicon, trie: Trie, maxima: np.ndarray, positions: np.ndarray
) -> None:
    nodes, scales = np.empty(trie.order, np.int64), np.empty(trie.order, np.float32)
    # For each context: the next node to visit on the left and on the right, its first node, and its end.
    edges = np.empty((trie.order, 4), np.int64)
    scores = trie, maxima, (table.ids, positions, lexicon.columns, lexicon.hidden), (nodes, scales, edges)
    count_keystrokes(table, lexicon, positions, _count_ahead, scores)


@njit(cache=True, nogil=True)
def _count_ahead(
    scores: tuple, index: int, entry: int, ranges: np.ndarray, limit: int, ahead: np.ndarray
) -> bool:
    trie, maxima, (ids, positions, columns, hidden), (nodes, scales, edges) = scores
    words, probs, children, target = trie.words, trie.probs, trie.children, columns[entry]
    if target < 0:
        return False
    depth = find_contexts(trie, ids, positions[index], nodes, scales)
    score = probability(trie, nodes, scales, depth, target)
    for level in range(depth + 1):
        first, end, middle = 0, trie.vocabulary_size, target
        if level < depth:
            first, end = children[nodes[level]], children[nodes[level] + 1]
            middle = lower_bound(words, first, end, target)
        edges[level, 0], edges[level, 1], edges[level, 2], edges[level, 3] = middle - 1, middle, first, end
    found = 0
    for typed in range(len(ranges) - 1, -1, -1):
        low, high = ranges[typed, 0], ranges[typed, 1]
        for level in range(depth + 1):
            scale, first, end = scales[level], edges[level, 2], edges[level, 3]
            for side in range(2):
                node, is_left = edges[level, side], side == 0
                while found < limit and first <= node < end and low <= words[node] < high:
                    if not outranks(maxima[node // BLOCK] * scale, score, is_left):
                        node = node & -BLOCK if is_left else node | (BLOCK - 1)  # The block's far end.
                    elif outranks(probs[node] * scale, score, is_left) and not hidden[words[node]]:
                        found += _is_longest_match(words, children, nodes, level, words[node])
                    node += -1 if is_left else 1
                edges[level, side] = node
        ahead[typed] = found
    return True


@njit(cache=True, nogil=True, inline="always")
def _is_longest_match(
    words: np.ndarray, children: np.ndarray, nodes: np.ndarray, level: int, word: int
) -> bool:
    """Whether no longer context has a probability of its own for the word."""
    longer = 0
    while longer < level and find_child(words, children, nodes[longer], word) == ABSENT:
        longer += 1
    return longer == level
