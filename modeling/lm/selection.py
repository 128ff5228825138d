"""Choosing text from a large pool by cross-entropy difference (Moore and Lewis 2010)."""

from dataclasses import replace
from itertools import compress

import numpy as np

from corpora.tokens import TokenText, fold
from modeling.lm.contexts import Stream
from modeling.lm.ngram.estimation.counting import count_ngrams
from modeling.lm.ngram.recipes import KneserNey
from modeling.lm.vocabulary import Vocabulary
from turnloom_core.foundation.errors import UserError

# Rarer words of the target count as unknown. Both were the best on the Turk dialogues' dev split.
ORDER, MIN_COUNT = 2, 2


def select(pool: TokenText, target: TokenText, words: int, seed: int = 0) -> TokenText:
    """The utterances of `pool` that are most like `target`, in their order, up to `words` words."""
    return pool.keep_utterances(selected_utterances(pool, target, words, seed))


def selected_utterances(pool: TokenText, target: TokenText, words: int, seed: int = 0) -> np.ndarray:
    if not (pool.word_count and target.word_count):
        raise UserError(f"The {'target' if pool.word_count else 'pool'} has no words.")
    return first_words(pool, cross_entropy_differences(pool, target, seed).argsort(kind="stable"), words)


def first_words(text: TokenText, order: np.ndarray, words: int) -> np.ndarray:
    """Marks the utterances at the head of `order` that fit in `words` words, and at least one."""
    totals = np.cumsum(np.diff(text.utterance_starts)[order])
    chosen = np.zeros(text.utterance_count, bool)
    chosen[order[: max(np.count_nonzero(totals <= words), 1)]] = True
    return chosen


def cross_entropy_differences(pool: TokenText, target: TokenText, seed: int = 0) -> np.ndarray:
    """For each utterance, bits a token under a model of the target less those under a model of the pool.

    The pool's model is made from a random sample as large as the target. There are two, so that no utterance
    is scored by a model that has seen it.
    """
    pool, target = _without_case(pool), _without_case(target)
    vocabulary = Vocabulary.of(compress(target.vocabulary, target.frequencies() >= MIN_COUNT))
    stream = Stream(pool, vocabulary)

    def cross_entropies(text: TokenText) -> np.ndarray:
        model = KneserNey(order=ORDER).estimate(count_ngrams(text, ORDER, vocabulary))
        bits = -np.log2(model.probabilities_of_ids(stream.ids))
        return np.add.reduceat(bits, stream.utterance_starts[:-1]) / np.diff(stream.utterance_starts)

    shuffled = np.random.default_rng(seed).permutation(pool.utterance_count)
    size = min(target.word_count, pool.word_count // 2)
    first, second = first_words(pool, shuffled, size), first_words(pool, shuffled[::-1], size)
    general = [cross_entropies(pool.keep_utterances(sample)) for sample in (first, second)]
    return cross_entropies(target) - np.where(first, general[1], general[0])


def _without_case(text: TokenText) -> TokenText:
    """Two corpora often differ in their use of capitals, which says nothing about what they hold."""
    folded = [fold(word) for word in text.vocabulary]
    places = {word: place for place, word in enumerate(dict.fromkeys(folded))}
    ids = np.array([places[word] for word in folded], np.int32)[text.ids]
    return replace(text, vocabulary=list(places), ids=ids)
