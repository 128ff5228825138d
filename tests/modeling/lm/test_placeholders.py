"""A placeholder is no word, in any kind of model."""

import numpy as np
import pytest

from corpora.tokens import TokenText
from modeling.evaluation import evaluate
from modeling.lm import registry
from modeling.lm.files import load_model, save_model
from modeling.lm.prediction import predict
from modeling.lm.recipes import parse_recipe
from modeling.lm.training import Training
from tests.modeling.adaptive.samples import context_of, tagged, written
from tests.modeling.neural.conftest import hub_folders, torch  # noqa: F401
from tests.modeling.neural.test_pretrained import settings
from tests.modeling.neural.test_recurrent import QUICK

MASKED = "we ask [private] she lives nearby\nyou call [phone], then\n[private]\nthey ask [private]'s"
RECIPES = {
    **{name: name for name, path in registry.built_in_files().items() if path.parts[-3] != "neural"},
    "cache": {"kind": "cache"},
    "two-sided": {"kind": "two-sided"},
    "keyword": {"kind": "keyword"},
}


def train(recipe):
    masked = tagged("\n\n".join(f"{MASKED}\nwe want the rose{number}" for number in range(12)))
    return Training([TokenText.concatenate([written(1, 6), masked]), written(2, 6)]).train(recipe)


def check_placeholders_are_no_words(model):
    context = context_of(model, MASKED)
    assert [word for word in model.vocabulary.words + context.new_words if "[" in word] == []
    assert not any("private" in word for word in predict(model, "we ask ", count=1000))
    result = evaluate(model, TokenText.parse(MASKED))
    typed = "we ask she lives nearby you call then they ask"
    assert (result.summary()["words"], result.summary()["characters"]) == (10, len(typed) + 1)
    assert result.oov_rate == 0
    assert result.perplexity is None or np.isfinite(result.perplexity)


@pytest.mark.parametrize("name", RECIPES)
def test_no_counting_model_learns_offers_or_types_one(name):
    check_placeholders_are_no_words(train(parse_recipe(RECIPES[name])))


def test_no_network_does(hub_folders):  # noqa: F811
    folder = hub_folders["llama"]
    check_placeholders_are_no_words(train(parse_recipe(QUICK)))
    check_placeholders_are_no_words(train(parse_recipe(settings(folder, fine_tuning={"epochs": 1}), folder)))


def test_the_words_on_either_side_make_no_ngram(tmp_path):
    save_model(train(parse_recipe("kneser-ney")), tmp_path / "model.arpa")
    ngrams = {row[1] for line in (tmp_path / "model.arpa").open() if len(row := line.strip().split("\t")) > 1}
    assert {"we ask", "she lives nearby"} <= ngrams
    assert {"ask she", "<s> she", "ask </s>", "call then"}.isdisjoint(ngrams)


def test_another_tools_model_that_lists_one_still_opens(tmp_path):
    save_model(train(parse_recipe("katz")), path := tmp_path / "model.arpa")
    path.write_text(path.read_text().replace("nearby", "[link]"))
    assert predict(load_model(path), "she li", count=1) == ["lives"]
