import numpy as np
import pytest

from corpora.tokens import TokenText
from modeling.evaluation.folds import assign_folds, cross_validate
from modeling.evaluation.results import FORMAT, Evaluation, savings_from
from modeling.evaluation.settings import Settings
from modeling.evaluation.simulator import evaluate
from modeling.evaluation.statistics import compare, estimate
from modeling.lm.leaks import with_hashes
from modeling.lm.recipes import parse_recipe
from modeling.lm.training import Training
from tests.modeling.lm.samples import CHAT, babble, trained
from turnloom_core.foundation.errors import UserError


@pytest.mark.parametrize("documents", [400, 20_000])
def test_the_interval_is_as_wide_as_theory_says(documents):
    keystrokes = np.random.default_rng(1).normal(50, 8, documents)
    value, low, high = estimate((keystrokes, np.full(documents, 100)), savings_from)
    assert value == pytest.approx(100 - keystrokes.mean())
    assert high - low == pytest.approx(2 * 1.96 * keystrokes.std() / documents**0.5, rel=0.1)


def test_one_document_has_no_interval():
    assert estimate((np.array([5, 0]), np.array([10, 0])), savings_from) == (50, None, None)


def test_the_paired_test_gives_the_exact_chance_of_five_wins_in_five():
    sizes, keystrokes = np.full(5, 100), np.array([30, 40, 50, 60, 70])
    found = compare((keystrokes - 1, sizes), (keystrokes, sizes), savings_from)
    assert found.difference == pytest.approx((1, 1, 1))
    assert found.p_value == pytest.approx(2 / 2**5, abs=0.02)
    assert compare((keystrokes, sizes), (keystrokes, sizes), savings_from).p_value == 1


def test_a_better_model_gains_significantly_and_other_settings_cannot_be_paired():
    text, weak = TokenText.parse(babble(200, seed=1)), trained(babble(20))
    better, worse = evaluate(trained(babble(2000)), text), evaluate(weak, text)
    gain = better.savings_gain(worse)
    assert 0 < gain.difference.low < better.savings() - worse.savings() < gain.difference.high
    assert gain.p_value < 0.001
    with pytest.raises(UserError, match="same words"):
        better.savings_gain(evaluate(weak, text, Settings(turns=[2])))


def test_a_result_comes_back_from_its_file(tmp_path):
    result = evaluate(trained(CHAT), TokenText.parse(CHAT + "new words"))
    result.save(tmp_path / "result")
    assert Evaluation.load(tmp_path / "result").summary() == result.summary()


def test_a_result_of_the_first_release_opens_with_its_signature(tmp_path):
    line = "recipe:katz(order=3)|train:ab|dev:none|seed:0|vocabulary:9|test:cd|window:5|core:none|turns:all|"
    line += "repeat:yes|measures:1"
    result = evaluate(trained(CHAT), TokenText.parse(CHAT))
    result.save(tmp_path / "result")
    (windows, window, _, documents, *_), arrays = FORMAT.read(tmp_path / "result")
    FORMAT.write(tmp_path / "old", [windows, window, line, documents], arrays)
    old = Evaluation.load(tmp_path / "old")
    assert (str(old.signature), old.savings(), old.overlap) == (line, result.savings(), None)


def test_the_signature_changes_with_anything_that_a_figure_depends_on():
    model, text = trained(CHAT), TokenText.parse(CHAT)
    changes = [
        {},
        {"window": 3},
        {"core_words": ["i"]},
        {"core_words": ["you"]},
        {"turns": [2]},
        {"repeat": False},
    ]
    results = [evaluate(model, text, Settings(**change)) for change in changes]
    results += [evaluate(other, text) for other in (trained(CHAT, order=2), trained(CHAT + "hi"))]
    results.append(evaluate(model, TokenText.parse("hi")))
    assert len({result.signature for result in results}) == len(results)
    assert evaluate(trained(CHAT), TokenText.parse(CHAT)).signature == results[0].signature


def test_folds_hold_whole_documents_and_about_as_many_words():
    text = TokenText.parse(babble(800))
    sizes = np.bincount(assign_folds(text), np.diff(text.document_word_starts))
    assert len(sizes) == 11
    assert sizes.max() < 1.15 * sizes.min()
    with pytest.raises(UserError, match="no more than the text's 2 different documents"):
        assign_folds(TokenText.parse(CHAT))


@pytest.mark.parametrize("settings", [{}, {"top_words": 30}])
def test_cross_validation_equals_training_each_fold_from_nothing(settings):
    recipe, text, other = (
        parse_recipe({"kind": "katz", **settings}),
        TokenText.parse(babble(90)),
        TokenText.parse(CHAT),
    )
    folds, expected = assign_folds(text, 3), []
    for fold in range(3):
        sources = [text.take_documents(folds != fold), other]
        model = with_hashes(Training(sources).train(recipe), sources)
        expected.append(evaluate(model, text.take_documents(folds == fold)))
    found = cross_validate(recipe, text, folds=3, others=[other])
    assert found.summary() == Evaluation.concatenate(expected, found.signature).summary()
    assert found.document_count == len(set(found.documents)) == text.document_count
