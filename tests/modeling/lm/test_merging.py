import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.tokens import TokenText
from modeling.lm.contexts import Stream
from modeling.lm.ngram.merging import merge
from tests.modeling.lm.samples import CHAT, all_rows, babble, ngram_settings, texts, trained


@given(texts, texts, ngram_settings, ngram_settings, st.sampled_from([0.05, 0.5, 1]))
def test_a_merged_model_sums_to_one(first, second, one, other, weight):
    merged = merge([trained(first, **one), trained(second, **other)], [weight, 1 - weight])
    np.testing.assert_allclose(all_rows(merged, f"{first}\n{second}").sum(axis=1), 1, atol=1e-4)


def test_listed_ngrams_have_exactly_the_interpolated_probability():
    models, text = [trained(CHAT, order=2), trained(babble(200), "katz")], TokenText.parse(babble(200))
    mixed = 0.3 * models[0].probabilities(text) + 0.7 * models[1].probabilities(text)
    np.testing.assert_allclose(merge(models, [0.3, 0.7]).probabilities(text), mixed, rtol=1e-5)


def test_weights_may_depend_on_each_models_familiarity_with_the_history():
    models, text = [trained(babble(50, seed), order=3) for seed in (1, 2)], TokenText.parse(babble(50, 1))
    weights, shares = np.random.default_rng(0).uniform(1, 9, (2, 12)), []
    for model, row in zip(models, weights, strict=True):
        ids = Stream(text, model.vocabulary).ids
        shares.append(row[model.history_buckets(ids, np.arange(len(ids)))])
    mixed = sum(share * model.probabilities(text) for share, model in zip(shares, models, strict=True))
    assert merge(models, weights).probabilities(text) == pytest.approx(mixed / sum(shares), rel=1e-5)
