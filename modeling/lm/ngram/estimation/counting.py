"""Counting n-grams by sorting.

Positions are grouped by their first word and cut into shards. Each order sorts every shard once more, by the
n-gram so far and the next word, so a shard's n-grams come out as a finished run of the trie.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from corpora.arrays.threads import parallel_imap, parallel_map
from corpora.tokens import TokenText
from modeling.lm.contexts import Stream
from modeling.lm.ngram.estimation.counts import (
    Level,
    NgramCounts,
    check_size,
    chunks_of_groups,
    pair_keys,
)
from modeling.lm.vocabulary import END, START, Vocabulary

KEY_BITS = 63


@dataclass
class _Shard:
    """Where the n-grams of some first words start, in the order of those n-grams.

    Each order overwrites the arrays, because fresh memory costs more than the sorting does.
    """

    positions: np.ndarray
    ranks: np.ndarray  # The n-gram at each position, as its number in the level less `first`.
    first: int

    def extend(self, last_words: np.ndarray, numbers: np.ndarray, word_bits: int) -> Level:
        """Add a word to each n-gram. The arrays give, by position, the n-gram's last word and its number."""
        unfinished = last_words.take(self.positions) != END
        positions = self.positions[unfinished]
        keys = self.ranks[unfinished].astype(np.int64)
        keys <<= word_bits
        keys |= last_words[1:].take(positions)
        keys, moves = _sorted(keys)
        opens = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=opens[1:])
        self.positions, self.ranks = self.positions[: len(keys)], self.ranks[: len(keys)]
        self.positions[:], self.ranks[:] = positions.take(moves), np.cumsum(opens, dtype=np.int32) - 1
        openers = np.flatnonzero(opens)
        distinct = keys.take(openers)
        return Level(
            parents=(distinct >> word_bits).astype(np.int32) + self.first,
            words=(distinct & ((1 << word_bits) - 1)).astype(np.int32),
            suffixes=numbers[1:].take(self.positions.take(openers)),
            counts=np.diff(openers, append=len(keys)).astype(np.int32),
        )

    def number(self, numbers: np.ndarray) -> None:
        numbers[self.positions] = self.ranks + self.first


def count_ngrams(text: TokenText, order: int, vocabulary: Vocabulary | None = None) -> NgramCounts:
    """Count over the text's own words, or over `vocabulary` with the others as UNKNOWN."""
    vocabulary = vocabulary or Vocabulary.of(text.vocabulary)
    return count_ids(Stream(text, vocabulary).ids, vocabulary, order)


def count_ids(ids: np.ndarray, vocabulary: Vocabulary, order: int) -> NgramCounts:
    """Count a stream of ids in which END follows every utterance."""
    ends = np.flatnonzero(ids == END)
    check_size(len(ids) + len(ends), "words")
    padded = np.insert(ids.astype(np.int32, copy=False), np.append(0, ends + 1)[:-1], START)
    unigrams, shards = _by_first_word(padded, len(vocabulary))
    levels, numbers = [unigrams], padded
    for length in range(2, order + 1):
        if length > 2:
            numbers = np.empty_like(padded) if numbers is padded else numbers
            parallel_map(partial(_Shard.number, numbers=numbers), shards)
        levels.append(_next_level(shards, padded[length - 2 :], numbers, len(vocabulary).bit_length()))
    return NgramCounts(vocabulary, levels)


def _by_first_word(padded: np.ndarray, vocabulary_size: int) -> tuple[Level, list[_Shard]]:
    keys = pair_keys(padded, np.arange(len(padded), dtype=np.int32))
    keys.sort()
    counts = np.diff(np.searchsorted(keys, np.arange(vocabulary_size + 1) << 32))
    counts[START] = 0
    positions = keys.astype(np.int32)
    keys >>= 32
    words = keys.astype(np.int32)
    return Level.of_unigrams(counts), [
        _shard(positions[part], words[part]) for part in chunks_of_groups(words)
    ]


def _shard(positions: np.ndarray, words: np.ndarray) -> _Shard:
    first = int(words[0])
    words -= first
    return _Shard(positions, words, first)


def _next_level(shards: list[_Shard], last_words: np.ndarray, numbers: np.ndarray, word_bits: int) -> Level:
    # Room for the most n-grams there can be; the part that is never written takes no memory.
    level = Level(*np.empty((len(Level._fields), len(numbers)), np.int32))
    runs, size = parallel_imap(lambda shard: shard.extend(last_words, numbers, word_bits), shards), 0
    for shard, run in zip(shards, runs, strict=True):
        for column, values in zip(level, run, strict=True):
            column[size : size + len(values)] = values
        shard.first = size
        size += len(run.words)
    return Level(*(column[:size] for column in level))


def _sorted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys in order, and where each came from. Overwrites `keys`."""
    index_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + index_bits > KEY_BITS:
        moves = keys.argsort()
        return keys.take(moves), moves
    # Carrying the index in the low bits is several times quicker than argsort.
    keys <<= index_bits
    keys |= np.arange(len(keys))
    keys.sort()
    return keys >> index_bits, keys & ((1 << index_bits) - 1)
