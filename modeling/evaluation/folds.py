"""k-fold cross-validation, for corpora too small to spare a test split."""

from collections.abc import Sequence

import numpy as np

from corpora.tokens import TokenText
from modeling.evaluation.results import Evaluation
from modeling.evaluation.settings import Settings
from modeling.evaluation.simulator import evaluate
from modeling.lm.ngram.estimation.counting import count_ngrams
from modeling.lm.ngram.recipes import NgramRecipe, counts_key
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
    """Test each fold with a model trained on the other folds and on `others`.

    The result's words are in the order of the folds, and within a fold in the text's.
    """
    recipe = load_recipe(recipe) if isinstance(recipe, str) else recipe
    assigned, results = assign_folds(text, folds, seed), []
    whole = None
    if isinstance(recipe, NgramRecipe) and recipe.vocabulary is None and recipe.top_words is None:
        whole = count_ngrams(TokenText.concatenate([text, *others]), recipe.order)
    for fold in range(folds):
        progress(fold, folds, f"Fold {fold + 1} of {folds}")
        test, rest = text.take_documents(assigned == fold), text.take_documents(assigned != fold)
        training = Training([rest, *others], seed=seed)
        if whole:
            order = len(whole.levels)
            training.cache[counts_key(training.sources, order, None)] = whole - count_ngrams(test, order)
        results.append(evaluate(training.train(recipe), test, settings))
    fields = dict(field.split(":", 1) for field in results[0].signature.split("|"))
    fields |= {
        "train": "+".join([f"{folds}-folds", *(other.fingerprint for other in others)]),
        "vocabulary": "by-fold",
        "test": text.fingerprint,
    }
    return Evaluation.concatenate(results, "|".join(f"{name}:{value}" for name, value in fields.items()))
