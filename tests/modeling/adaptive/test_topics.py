from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from corpora.tokens import TokenText
from modeling.lm.adaptive.topics.documents import influential_documents, with_documents
from modeling.lm.adaptive.topics.relevance import DECAY, NO_LABELS, Relevance
from modeling.lm.files import load_model, save_model
from tests.modeling.adaptive.samples import SUBJECTS, context_of, scores_after, scores_at, train, written
from turnloom_core.foundation.errors import UserError

TEXT = written(1, sentences=6)
AT_SEA = "we want the boat\nthey lift that anchor\nyou paint the mast\nwe clean the"
TOPIC_RECIPES = ["topic", "document-topic", "topic-2007", "document-topic-2008"]


@pytest.mark.parametrize("recipe", TOPIC_RECIPES)
def test_keywords_raise_their_topics_other_words(recipe):
    model = train(recipe, TEXT)
    cold, warm = scores_after(model, "we clean the"), scores_after(model, AT_SEA)

    def growth(words):
        return sum(map(warm.get, words)) / sum(map(cold.get, words))

    assert growth(["rope", "sail", "gull", "crab", "wave"]) > 1
    assert growth(SUBJECTS["kitchen"]) < 0.9


@pytest.mark.parametrize("recipe", ["topic-2007", "document-topic-2008"])
def test_the_papers_models_begin_as_the_plain_trigram(recipe):
    assert scores_after(train(recipe, TEXT), "we") == pytest.approx(
        scores_after(train("katz", TEXT), "we"), rel=1e-4
    )


def test_the_papers_model_weights_each_documents_trigram_counts():
    model, katz = train("document-topic-2008", TEXT), train("katz", TEXT)
    context = context_of(model, AT_SEA)
    relevance = Relevance(model.index, context)
    relevance.advance(len(context.ids) - 1)
    weights = np.full(30, 0.6 / 30)
    weights[relevance.topics] += 0.4 * relevance.weights / relevance.weights.sum()
    plain, weighted = Counter(), Counter()
    for document in range(30):
        for words in TEXT.take_documents([document]).utterances():
            if words[1:3] == ["clean", "the"]:
                plain[words[3]] += 1
                weighted[words[3]] += weights[document]
    adapted, base = scores_after(model, AT_SEA), scores_after(katz, AT_SEA)
    ratios = [adapted[word] / base[word] / (weighted[word] / plain[word]) for word in plain]
    assert len(ratios) > 3
    assert ratios == pytest.approx([ratios[0]] * len(ratios), rel=1e-4)


def test_similarity_is_a_fading_sum_of_tf_idf_products():
    model = train("document-topic-2008", TEXT)
    context = context_of(model, "boat rope we rose\nboat")
    relevance = Relevance(model.index, context)
    for position in range(7):
        relevance.advance(position)
    counts = np.zeros((30, len(model.vocabulary)))
    for document in range(30):
        for words in TEXT.take_documents([document]).utterances():
            np.add.at(counts[document], model.vocabulary.ids(words), 1)
    idf = np.log(31 / np.maximum(1, (counts > 0).sum(axis=0))) * (counts.sum(axis=0) <= 20)
    vectors = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0) * idf
    squares = (vectors**2).sum(axis=1)
    typed = sum(DECAY ** (5 - at) * idf[word] * vectors[:, word] for at, word in enumerate(context.ids[:6]))
    assert relevance.similarity == pytest.approx(typed / np.sqrt(squares + squares.mean() / 4), rel=1e-4)


@pytest.mark.parametrize("recipe", [*TOPIC_RECIPES, "adaptive"])
def test_a_model_names_what_it_draws_on(recipe):
    model = train(recipe, TEXT)
    found = influential_documents(model, context_of(model, AT_SEA), count=3)
    topics = dict(zip(TEXT.document_ids, TEXT.topics, strict=True))
    assert {topics.get(each.name, each.name) for each in found} == {"harbour"}
    assert 0 < sum(each.share for each in found) <= 1 + 1e-6
    assert influential_documents(model, context_of(model, "we")) == []


@pytest.mark.parametrize("recipe", ["document-topic", {"kind": "mixed-domain", "each": "document-topic"}])
def test_a_pooled_model_says_which_source_holds_a_document(recipe):
    sources = [
        written(seed, 6, subjects=[subject]) for seed, subject in enumerate(["garden", "kitchen", "harbour"])
    ]
    model = train(recipe, *sources)
    assert influential_documents(model, context_of(model, "boat anchor mast"))[0].source == 2


@pytest.mark.parametrize("recipe", ["document-topic", "adaptive"])
def test_an_added_document_is_drawn_on_and_its_words_are_offered(recipe, tmp_path):
    model = train(recipe, TEXT, written(2, 3))
    diary = replace(
        TokenText.parse("we lift the cello\nthey want that bassoon\nyou clean the oboe"),
        document_ids=["diary"],
    )
    save_model(with_documents(model, diary), tmp_path / "model")
    extended, typed = load_model(tmp_path / "model"), "they paint that cello\nwe want the"
    (first, *_) = influential_documents(extended, context_of(extended, typed))
    assert (first.source, first.name) == (2, "diary")
    assert "bassoon" not in scores_after(model, typed)
    assert scores_after(extended, typed)["bassoon"] > 2 * scores_after(extended, "we want the")["bassoon"]
    before, after = scores_at(model, "we want", 1), scores_at(extended, "we want", 1)
    assert {word: after[word] for word in before} == pytest.approx(before, rel=0.02)


@pytest.mark.parametrize("base", ["katz", {"extends": "kneser-ney", "top_words": 20}])
def test_added_words_do_not_crowd_out_the_rest_when_unknown_words_are_likely(base):
    rare = TokenText.parse("\n".join(f"we want the rare{number}" for number in range(100)))
    model = train({"extends": "document-topic", "base": base}, TokenText.concatenate([written(1), rare]))
    added = TokenText.parse(" ".join(f"added{number}" for number in range(100)))
    scores = scores_after(with_documents(model, added), "we lift that")
    assert 0 < sum(scores[word] for word in added.vocabulary) < 0.1
    assert not set(sorted(scores, key=scores.get)[-10:]) & set(added.vocabulary)


def test_a_model_without_topics_refuses_documents():
    with pytest.raises(UserError, match="Only topic"):
        with_documents(train("katz", TEXT), TEXT)


@pytest.mark.parametrize("recipe", ["topic", "topic-2007"])
def test_a_topic_model_says_when_its_documents_had_no_labels(recipe):
    assert train(recipe, TEXT).notes == []
    assert train(recipe, replace(TEXT, topics=[None] * 30)).notes == [NO_LABELS]
