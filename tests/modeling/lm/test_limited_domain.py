import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.tokens import TokenText
from modeling.lm.files import load_model, save_model
from modeling.lm.recipes import load_recipe, parse_recipe
from modeling.lm.training import Training
from tests.modeling.lm.samples import CHAT, all_rows, ngram_settings, texts, trained
from turnloom_core.foundation.errors import UserError

SAMPLE = "how are the orchids\nthe orchids are thirsty\nthe orchids are fine\nyour plants are fine"


def extended(sample, general, /, **settings):
    sources = [TokenText.parse(sample), TokenText.parse(general)]
    return Training(sources).train(parse_recipe({"kind": "limited-domain", **settings}))


def listed(model, order):
    return {" ".join(model.vocabulary.words[word] for word in ngram) for ngram in model.ngrams(order)}


@given(texts, texts, ngram_settings, ngram_settings, st.sampled_from(["all", "new-words", "unigrams"]))
def test_every_way_of_merging_sums_to_one(sample, general, base, own, keep):
    model = extended(sample, general, base=base, sample=own, keep=keep, base_weight=0.5)
    np.testing.assert_allclose(all_rows(model, f"{sample}\n{general}").sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ({}, {"are the orchids", "your plants are", "plants are fine", "<s> the orchids", "the orchids are"}),
        ({"keep": "new-words"}, {"are the orchids", "<s> the orchids", "the orchids are"}),
        ({"sample": {"kind": "katz", "cutoffs": [1, 1]}}, {"<s> the orchids", "the orchids are"}),
        ({"keep": "unigrams"}, set()),
    ],
)
def test_the_chosen_ngrams_are_added_and_counted(settings, added):
    base, model = trained(CHAT, "katz"), extended(SAMPLE, CHAT, **settings)
    watched = {"are the orchids", "your plants are", "plants are fine", "<s> the orchids", "the orchids are"}
    assert listed(model, 3) & watched == added
    facts = model.describe()
    assert facts["ngrams_added"] == [len(listed(model, n) - listed(base, n)) for n in (1, 2, 3)]
    assert (facts["ngrams_added"][0], facts["sample_oov_rate"]) == (2, 6 / 16)


def test_a_filtered_merge_leaves_contexts_without_new_words_as_they_were():
    text, base = TokenText.parse("i am fine"), trained(CHAT, "katz")
    merged = extended(SAMPLE, CHAT, keep="new-words", base_weight=0.5)
    assert merged.probabilities(text)[1:3] == pytest.approx(base.probabilities(text)[1:3])


def test_the_base_can_be_an_arpa_file(tmp_path):
    save_model(trained(CHAT, "katz"), tmp_path / "base.arpa")
    (tmp_path / "recipe.toml").write_text('extends = "limited-domain"\nbase_file = "base.arpa"')
    model = Training([TokenText.parse(SAMPLE)]).train(load_recipe(tmp_path / "recipe.toml"))
    save_model(model, tmp_path / "model")
    again, expected = load_model(tmp_path / "model"), extended(SAMPLE, CHAT)
    np.testing.assert_allclose(all_rows(again, SAMPLE), all_rows(expected, SAMPLE), rtol=1e-5)
    assert again.describe() == expected.describe()
    with pytest.raises(UserError, match="only a recipe file"):
        parse_recipe({"kind": "limited-domain", "base_file": str(tmp_path / "base.arpa")})


def test_a_sample_alone_is_refused():
    with pytest.raises(UserError, match="more sources for the base model"):
        Training([TokenText.parse(SAMPLE)]).train(load_recipe("limited-domain"))
