"""Scoring a batch of sentences straight from their bytes."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from corpora.arrays.files import pack_words
from corpora.arrays.threads import parallel_map, slices
from modeling.lm.model import NO_PROBABILITY
from modeling.lm.ngram.kernels import queries
from modeling.lm.ngram.kernels.prefetching import prefetch
from modeling.lm.ngram.kernels.word_table import NEWLINE, WordTable, first_slot, is_space, look_up, read_word
from modeling.lm.ngram.model import Trie
from modeling.lm.vocabulary import END, FIRST_WORD, UNKNOWN

SENTENCES_AT_ONCE = 2048  # A smaller batch is not worth starting a thread for.


def score_sentences(trie: Trie, table: WordTable, sentences: Sequence[str]) -> np.ndarray:
    scores = np.empty(len(sentences))

    def score(part: slice) -> None:
        _score(trie, table, _as_lines(sentences[part]), scores[part])

    parallel_map(score, slices(len(sentences), SENTENCES_AT_ONCE))
    return scores


def _as_lines(sentences: Sequence[str]) -> np.ndarray:
    text = pack_words(sentences)
    if np.count_nonzero(text == NEWLINE) > len(sentences):
        return _as_lines([sentence.replace("\n", " ") for sentence in sentences])
    return text


@njit(cache=True, nogil=True)
def _score(trie: Trie, table: WordTable, text: np.ndarray, scores: np.ndarray) -> None:
    ids = _ids(table, text, len(scores))
    probs = np.empty(len(ids))
    queries.score(trie, ids, 0, probs)
    sentence, total, product = 0, 0.0, 1.0
    for position in range(len(ids)):
        product *= max(probs[position], NO_PROBABILITY)
        # One logarithm serves as many words as can be multiplied without underflow.
        if product < 1e-200 or ids[position] == END:
            total, product = total + np.log10(product), 1.0
        if ids[position] == END:
            scores[sentence] = total
            sentence, total = sentence + 1, 0.0


@njit(cache=True, nogil=True)
def _ids(table: WordTable, text: np.ndarray, lines: int) -> np.ndarray:
    """The words' ids, with END for each line break. All are read first, while their slots are fetched."""
    (slots, letters, starts), room = table, len(text) // 2 + lines
    keys, spans, found, at = np.empty(room, np.uint64), np.empty((room, 2), np.int64), 0, 0
    while at < len(text):
        if not is_space(text[at]):
            key, end = read_word(text, at)
            prefetch(slots, 2 * first_slot(slots, key))
            keys[found], spans[found, 0], spans[found, 1] = key, at, end
            found, at = found + 1, end
        if text[at] == NEWLINE:
            spans[found, 0] = spans[found, 1] = at
            found += 1
        at += 1
    ids = np.full(found, END, np.int32)
    for index in range(found):
        start, end = spans[index, 0], spans[index, 1]
        if start < end:
            word = look_up(slots, letters, starts, text, start, end, keys[index])
            ids[index] = word if word >= FIRST_WORD else UNKNOWN
    return ids
