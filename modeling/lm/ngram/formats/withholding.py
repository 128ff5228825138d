"""A model without its withheld words, for programs that would otherwise offer them."""

from collections.abc import Container

import numpy as np

from modeling.lm.ngram.assembly import context_numbers, find_nodes, probabilities_of, set_level
from modeling.lm.ngram.merging import model_with_ngrams
from modeling.lm.ngram.model import NgramModel
from modeling.lm.vocabulary import FIRST_WORD, MARKERS, Vocabulary
from turnloom_core.foundation.errors import UserError

TINY = 1e-99


def without_words(model: NgramModel, withheld: Container[str]) -> NgramModel:
    """Drops those words and every n-gram that holds one. The other words keep their proportions."""
    kept = np.array([word in MARKERS or word not in withheld for word in model.vocabulary.words])
    if kept.all():
        return model
    if kept.sum() == FIRST_WORD:
        raise UserError("Every word of the model is withheld, so there is nothing to export.")
    old_ids, new_ids = np.flatnonzero(kept).astype(np.int32), np.cumsum(kept, dtype=np.int32) - 1
    levels = map(model.ngrams, range(2, model.order + 1))
    vocabulary = Vocabulary([model.vocabulary.words[word] for word in old_ids.tolist()])
    smaller = model_with_ngrams(vocabulary, [new_ids[ngrams[kept[ngrams].all(axis=1)]] for ngrams in levels])
    set_level(smaller, smaller.ngrams(1), model.probs[old_ids])
    for order in range(2, smaller.order + 1):
        ngrams = smaller.ngrams(order)
        set_level(smaller, ngrams, _renormalised(model, old_ids[ngrams], smaller, ngrams))
    return smaller


def _renormalised(model: NgramModel, old: np.ndarray, smaller: NgramModel, new: np.ndarray) -> np.ndarray:
    """Each n-gram's share of what its context gives to kept words. `smaller` has its lower orders set."""
    contexts = context_numbers(smaller, new.shape[1])
    probs = probabilities_of(model, old)
    listed, lower, lower_share = (
        np.bincount(contexts, each)[contexts]
        for each in (probs, probabilities_of(model, old[:, 1:]), probabilities_of(smaller, new[:, 1:]))
    )
    # The listed words' share of the shorter context shows what it gave to all the kept words.
    unlisted = np.maximum(lower / np.maximum(lower_share, TINY) - lower, 0)
    return probs / np.maximum(listed + model.backoffs[find_nodes(model, old[:, :-1])] * unlisted, TINY)
