"""Building a model from n-grams listed in any order, as ARPA files and merged models give them."""

from typing import NamedTuple

import numpy as np

from corpora.arrays.ragged import owners, starts_of
from corpora.arrays.threads import parallel_map, slices
from modeling.lm.ngram.estimation.counts import check_size, pair_keys
from modeling.lm.ngram.estimation.smoothing import backoff_weights
from modeling.lm.ngram.kernels import queries
from modeling.lm.ngram.model import NgramModel
from modeling.lm.vocabulary import START, Vocabulary

ROWS_AT_ONCE = 1 << 16


class NgramList(NamedTuple):
    """The n-grams of one order. A probability of NaN stands for whatever backing off gives."""

    ngrams: np.ndarray  # int32, one a row.
    probs: np.ndarray
    backoffs: np.ndarray

    @classmethod
    def implied(cls, ngrams: np.ndarray) -> "NgramList":
        return cls(ngrams, np.full(len(ngrams), np.nan, np.float32), np.ones(len(ngrams), np.float32))

    def followed_by(self, other: "NgramList") -> "NgramList":
        return NgramList(*map(np.concatenate, zip(self, other, strict=True)))


def assemble(vocabulary: Vocabulary, unigrams: NgramList, longer: list[NgramList]) -> NgramModel:
    """`unigrams` follows the vocabulary. Of repeated n-grams the first counts; missing contexts are added."""
    longer = list(longer)
    while longer and not len(longer[-1].ngrams):
        longer.pop()
    first = NgramModel.blank(vocabulary, [np.arange(len(vocabulary), dtype=np.int32)])
    first.probs[:] = unigrams.probs
    first.finish_links()
    stages = [(first, unigrams.backoffs)]
    while len(stages) <= len(longer):
        model, entries = stages[-1][0], longer[len(stages) - 1]
        parents = find_nodes(model, entries.ngrams[:, :-1])
        orphans = parents == queries.ABSENT
        if orphans.any():
            stages.pop()
            contexts = NgramList.implied(entries.ngrams[orphans, :-1])
            longer[len(stages) - 1] = longer[len(stages) - 1].followed_by(contexts)
        else:
            stages.append(_add_order(*stages[-1], entries, parents))
    return stages[-1][0]


def _add_order(
    model: NgramModel, backoffs: np.ndarray, entries: NgramList, parents: np.ndarray
) -> tuple[NgramModel, np.ndarray]:
    """The model with one more order, and that order's backoff weights, which are stored with the next."""
    keys = pair_keys(parents, entries.ngrams[:, -1])
    rows = keys.argsort()
    rows = np.minimum.reduceat(rows, np.flatnonzero(np.diff(keys[rows], prepend=-1)))
    total, top = len(model.words), model.level(model.order).start
    check_size(total + len(rows), "n-grams")
    parents, probs = parents[rows] - top, entries.probs[rows]
    implied = np.isnan(probs)
    probs[implied] = backoffs[parents[implied]] * probabilities_of(model, entries.ngrams[rows[implied], 1:])
    children = total + starts_of(np.bincount(parents, minlength=total - top))
    grown = NgramModel(
        model.vocabulary,
        [*model.level_starts, total + len(rows)],
        np.concatenate([model.words, entries.ngrams[rows, -1]]),
        np.concatenate([model.probs, probs], dtype=np.float32),
        np.concatenate([model.backoffs, backoffs], dtype=np.float32),
        np.concatenate([model.children[:-1], children.astype(np.int32)]),
    )
    return grown, entries.backoffs[rows]


def find_nodes(model: NgramModel, ngrams: np.ndarray) -> np.ndarray:
    """Each n-gram's node, or ABSENT."""
    trie, nodes = model.trie, np.empty(len(ngrams), np.int32)
    parts = slices(len(ngrams), ROWS_AT_ONCE)
    parallel_map(
        lambda part: queries.find_nodes(trie, np.ascontiguousarray(ngrams[part]), nodes[part]), parts
    )
    return nodes


def probabilities_of(model: NgramModel, ngrams: np.ndarray) -> np.ndarray:
    """The probability of each row's last word after its others."""
    return scores_of(model, ngrams)[0]


def scores_of(model: NgramModel, ngrams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`probabilities_of`, and the model's `history_buckets` with each row's history."""
    trie, probs, longest = model.trie, np.empty(len(ngrams)), np.full(len(ngrams), queries.ABSENT, np.int32)

    def score(part: slice) -> None:
        queries.score_ngrams(trie, np.ascontiguousarray(ngrams[part]), probs[part], longest[part])

    parallel_map(score, slices(len(ngrams), ROWS_AT_ONCE))
    return probs, model.buckets(longest)


def context_numbers(model: NgramModel, order: int) -> np.ndarray:
    """For each n-gram of an order, its context's number among those one shorter."""
    if order == 1:
        return np.zeros(len(model.vocabulary), np.int32)
    below = model.level(order - 1)
    return owners(model.children[below.start : below.stop + 1])


def set_level(model: NgramModel, ngrams: np.ndarray, probs: np.ndarray) -> None:
    """Give `model.ngrams(n)` these probabilities, and make their contexts sum to one. Lower orders first."""
    order = ngrams.shape[1]
    probs = probs * (ngrams[:, -1] != START)
    if order == 1:
        model.probs[model.level(1)] = probs / probs.sum()
        return
    contexts, size = context_numbers(model, order), model.sizes[order - 2]
    lower = probabilities_of(model, ngrams[:, 1:])
    factors, weights = backoff_weights(np.bincount(contexts, probs, size), np.bincount(contexts, lower, size))
    model.probs[model.level(order)] = probs * factors[contexts]
    model.backoffs[model.level(order - 1)] = weights
