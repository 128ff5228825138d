import numpy as np
import pytest

from corpora.tokens import TokenText
from modeling.evaluation.folds import assign_folds
from modeling.lm.adaptive.mixing.em import fit_weights, shares
from modeling.lm.held_out import sample_of, with_dev
from modeling.lm.prediction import predict
from modeling.lm.training import Training
from tests.modeling.adaptive.samples import context_of, rows_of, scores_after, train, written
from turnloom_core.foundation.errors import UserError

GARDEN, HARBOUR = written(1, subjects=["garden"]), written(2, subjects=["harbour"])


def test_em_finds_the_weights_that_generated_the_text():
    random = np.random.default_rng(0)
    parts = random.dirichlet(np.full(30, 0.2), 2)
    truth = np.array([[1, 4, 0.25], [1, 1, 1]])
    states = np.stack([random.integers(0, 3, 30_000), np.zeros(30_000, int)])
    from_second = random.random(30_000) < shares(truth, states)[1]
    words = np.where(from_second, *(random.choice(30, 30_000, p=part) for part in parts[::-1]))
    fitted = fit_weights(parts[:, words], states, 3)
    assert shares(fitted, states) == pytest.approx(shares(truth, states), abs=0.02)


def test_a_mixture_is_the_weighted_sum_of_models_with_different_vocabularies():
    mixed = train({"kind": "mixed-domain", "each": "name-cache", "weights": [3, 1]}, GARDEN, HARBOUR)
    typed = "we want the boat\nthey lift the rose\nyou want the"
    garden, harbour = (scores_after(train("name-cache", text), typed) for text in (GARDEN, HARBOUR))
    expected = {word: 0.75 * garden.get(word, 0) + 0.25 * harbour.get(word, 0) for word in garden | harbour}
    assert scores_after(mixed, typed) == pytest.approx(expected, rel=1e-5)


def test_a_mixture_describes_a_part_that_has_fewer_words_than_the_whole():
    mixed = train({"kind": "mixed-domain", "each": "name-cache", "weights": [3, 1]}, GARDEN, HARBOUR)
    assert mixed.describe()["parts"][0] == train("name-cache", GARDEN).describe() != {}


def test_the_first_source_is_the_target_unless_dev_text_is_given():
    first = scores_after(train("mixed-domain", GARDEN, HARBOUR), "we want the")
    told = scores_after(
        train("mixed-domain", GARDEN, HARBOUR, dev=written(3, subjects=["harbour"])), "we want the"
    )
    assert first["rose"] > 5 * first["boat"] > 0
    assert told["boat"] > 5 * told["rose"] > 0


def test_text_held_out_for_the_weights_is_trained_on_in_the_end():
    text = TokenText.parse("\n\n".join(f"word{number} again" for number in range(30)))
    assert set(text.vocabulary) <= set(train("mixed-domain", text, HARBOUR).vocabulary.words)
    hasty = train({"extends": "mixed-domain", "retrain": False}, text, HARBOUR)
    assert len(set(text.vocabulary) - set(hasty.vocabulary.words)) == 3


@pytest.mark.parametrize(("documents", "lines"), [(40, 3), (3, 10), (1, 40), (1, 2)])
def test_held_out_text_and_the_rest_divide_the_target_between_them(documents, lines):
    text = TokenText.parse(
        "\n\n".join("\n".join(f"d{d}-{n}" for n in range(lines)) for d in range(documents))
    )
    trial = with_dev(Training([text, HARBOUR]))
    kept, dev = trial.sources[0].vocabulary, trial.dev.vocabulary
    assert sorted(kept + dev) == sorted(text.vocabulary)
    assert 0 < len(dev) <= len(kept)
    if documents > 2:
        assert not {word.split("-")[0] for word in kept} & {word.split("-")[0] for word in dev}


def test_copies_of_a_document_are_held_out_together_and_share_a_fold():
    text = TokenText.parse("\n\n".join(f"story {number % 20}" for number in range(60)))
    trial, folds = with_dev(Training([text])), assign_folds(text, 4)
    assert set(trial.dev.vocabulary) & set(trial.sources[0].vocabulary) == {"story"}
    assert folds.tolist() == folds[:20].tolist() * 3
    assert np.bincount(folds).tolist() == [15] * 4


def test_a_sample_stops_within_an_utterance_of_the_words_asked_for():
    assert sample_of(GARDEN, 101, seed=0).word_count == 104
    assert sample_of(GARDEN, 10**6, seed=0) is GARDEN


def test_the_quick_probabilities_are_those_in_the_rows():
    model, typed = train("mixed-domain", GARDEN, HARBOUR), "we want the boat\nthey zap the rose"
    context = context_of(model, typed)
    expected = rows_of(model, context)[np.arange(len(context.ids)), context.ids]
    assert model.probabilities(TokenText.parse(typed)) == pytest.approx(expected, rel=1e-5)


def test_a_part_may_know_longer_histories_once_it_is_trained_on_the_held_out_text():
    model = train("mixed-domain", TokenText.parse("yes\nno\nsee you at the shop"), TokenText.parse("hi\nbye"))
    assert predict(model, "see you at the ")[0] == "shop"


@pytest.mark.parametrize("recipe", ["mixed-domain", {"kind": "mixture", "models": ["mixed-domain", "katz"]}])
def test_a_merged_mixture_agrees_on_the_ngrams_that_it_lists(recipe):
    model = train(recipe, GARDEN, HARBOUR)
    seen = GARDEN.take_documents([0])
    assert model.as_ngram().probabilities(seen) == pytest.approx(model.probabilities(seen), rel=1e-4)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"kind": "mixture", "models": ["katz"]}, "at least 2"),
        ({"kind": "mixture", "models": ["katz", "katz"], "weights": [1]}, "a weight for each of the 2"),
        ({"kind": "mixed-domain", "weights": [1, 2, 3]}, "for each source with words: 2, not 3"),
        ({"kind": "pos", "derive_forms": True}, "derive_forms needs a cache"),
        ({"kind": "pos", "cache": "fixed", "decay": 0.9}, 'decay needs cache = "wins"'),
        ({"kind": "mixture", "models": ["katz", {"kind": "cache", "combine": "before"}]}, "only ranks"),
        ({"kind": "rescored", "signals": ["weather"]}, "word-classes"),
    ],
)
def test_a_recipe_that_cannot_work_says_why(recipe, message):
    with pytest.raises(UserError, match=message):
        train(recipe, GARDEN, HARBOUR)


@pytest.mark.parametrize("separator", ["\n\n", "\n"])
def test_a_source_that_includes_the_target_is_not_tuned_on_its_copy_of_the_held_out_text(separator):
    own = TokenText.parse(separator.join(f"my note on w{number} is done" for number in range(30)))
    everything = TokenText.concatenate([HARBOUR, own])
    trial = with_dev(Training([own, everything, GARDEN]))
    assert len(set(trial.dev.vocabulary) - set(trial.pooled.vocabulary)) == 3
    assert trial.sources[1].word_count == everything.word_count - trial.dev.word_count
    assert trial.sources[2] is GARDEN


def test_weights_for_two_sources_are_refused_when_one_source_is_given():
    with pytest.raises(UserError, match="1, not 2"):
        train({"kind": "mixed-domain", "weights": [3, 1]}, GARDEN)
