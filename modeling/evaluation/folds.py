"""k-fold cross-validation, for corpora too small to spare a test split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corpora.tokens import TokenText
from modeling.evaluation.results import Evaluation
from modeling.evaluation.settings import Settings
from modeling.lm.leaks import with_hashes, without_leaks
from modeling.lm.recipes import Recipe, load_recipe
from modeling.lm.training import Progress, Training, no_progress
from turnloom_core.foundation.errors import UserError

FOLDS = 11  # As in Trnka and McCoy 2007.


def assign_folds(text: TokenText, folds: int = FOLDS, seed: int = 0) -> np.ndarray:
    """A fold for each document: at random, but so that the folds have about as many words.

    Copies of a document share its fold.
    """
    originals, copied = np.unique(text.first_copies(), return_inverse=True)
    sizes = np.diff(text.document_word_starts)[originals]
    if not 2 <= folds <= np.count_nonzero(sizes):
        raise UserError(
            f"Cannot make {folds} folds: there must be at least 2, and no more than the text's "
            f"{np.count_nonzero(sizes)} different documents. In a file, a blank line separates documents."
        )
    random = np.random.default_rng(seed)
    by_size = np.lexsort((random.random(len(sizes)), -sizes))
    # Each round deals the next largest documents to the folds in a new order.
    rounds = random.permuted(np.tile(np.arange(folds), (len(sizes) // folds + 1, 1)), axis=1)
    assigned = np.empty(len(sizes), np.int64)
    assigned[by_size] = rounds.ravel()[: len(sizes)]
    return assigned[copied]


def inside_fold(text: TokenText, index: int, folds: int, seed: int) -> TokenText:
    return text.take_documents(assign_folds(text, folds, seed) == index)


def outside_fold(text: TokenText, index: int, folds: int, seed: int) -> TokenText:
    return text.take_documents(assign_folds(text, folds, seed) != index)


def cross_validate(
    recipe: Recipe | str,
    text: TokenText,
    settings: Settings | None = None,
    *,
    folds: int = FOLDS,
    others: Sequence[TokenText] = (),
    seed: int = 0,
    progress: Progress = no_progress,
) -> Evaluation:
    """Test each fold with a model trained on the other folds and on `others`, less their copies of `text`.

    The result's words are in the order of the folds, and within a fold in the text's.
    """
    from modeling.evaluation.simulator import evaluate  # Pages import this module, and need no Numba.

    recipe = load_recipe(recipe) if isinstance(recipe, str) else recipe
    others, results = [without_leaks(other, [text]) for other in others], []
    for index in range(max(folds, 1)):  # `assign_folds` refuses fewer than two.
        progress(index, folds, f"Fold {index + 1} of {folds}")
        sources = [outside_fold(text, index, folds, seed), *others]
        model = with_hashes(Training(sources, seed=seed).train(recipe), sources)
        results.append(evaluate(model, inside_fold(text, index, folds, seed), settings))
    train = "+".join([f"{folds}-folds", *(other.fingerprint for other in others)])
    signature = replace(results[0].signature, train=train, vocabulary=None, test=text.fingerprint)
    return Evaluation.concatenate(results, signature)
