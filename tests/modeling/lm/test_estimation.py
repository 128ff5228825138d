from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

from benchmarks.peers import lmplz, without_blank_lines
from corpora.tokens import TokenText
from modeling.lm.contexts import Stream
from modeling.lm.files import save_model
from modeling.lm.ngram.estimation import counts
from modeling.lm.vocabulary import START, Vocabulary
from tests.modeling.lm.samples import (
    CHAT,
    all_rows,
    arpa_entries,
    babble,
    needs,
    ngram_settings,
    texts,
    trained,
)
from turnloom_core.foundation.errors import UserError


@settings(max_examples=150)
@given(texts, texts, ngram_settings)
def test_every_distribution_sums_to_one_and_leaves_no_word_out(train, other, recipe):
    rows = all_rows(trained(train, **recipe), f"{train}\n\n{other}")
    np.testing.assert_allclose(rows.sum(axis=1), 1, atol=1e-5)
    assert (np.delete(rows, START, axis=1) > 0).all()


@pytest.mark.parametrize("kind", ["katz", "kneser-ney"])
@pytest.mark.parametrize(
    "text", ["a", "a\n" * 500, "a " * 500, "a b\nb a\n" * 50, "<unk> <unk>", babble(2000)], ids=len
)
def test_any_text_trains_however_small_or_repetitive(monkeypatch, kind, text):
    monkeypatch.setattr(counts, "CHUNK", 500)
    rows = all_rows(trained(text, kind, order=6), text[:300] + "\nb a a c")
    np.testing.assert_allclose(rows.sum(axis=1), 1, atol=1e-5)


def test_an_empty_text_is_refused():
    with pytest.raises(UserError, match="no words"):
        trained("\n \n")


@given(texts, texts, ngram_settings)
def test_scoring_a_text_agrees_with_its_rows(train, test, recipe):
    model, text = trained(train, **recipe), TokenText.parse(test)
    from_rows = super(type(model), model).probabilities(text)
    np.testing.assert_allclose(model.probabilities(text), from_rows, rtol=1e-5)
    stream = Stream(text, model.vocabulary)
    expected = np.add.reduceat(np.log10(model.probabilities_of_ids(stream.ids)), stream.utterance_starts[:-1])
    np.testing.assert_allclose(model.score([line for line in test.splitlines() if line]), expected, atol=1e-6)


def test_scoring_takes_empty_broken_and_very_long_sentences():
    model = trained(CHAT + "understanding misunderstanding")
    empty, broken, spaced, long, near = model.score(
        ["", "how\nare", " how\tare ", "misunderstanding " * 900, "Misunderstanding"]
    )
    assert broken == spaced
    assert empty == pytest.approx(np.log10(model.probabilities_of_ids(np.array([2], np.int32))[0]))
    assert long == pytest.approx(
        np.log10(model.probabilities(TokenText.parse("misunderstanding " * 900))).sum()
    )
    assert near == model.score(["zzz"])[0]


def test_a_long_word_is_not_taken_for_another_with_its_key():
    # A key folds a word's bytes onto eight, so a run of sixteen like letters adds nothing to it.
    known = [letter * length for letter in "ab" for length in (16, 32)]
    model = trained(" ".join([*known, *known[1:], *known[2:], *known[3:]]), order=1)
    scores = model.score([*known, "a" * 48, "c" * 16, "zzz"])
    assert (len(set(scores[:5])), len(set(scores[4:]))) == (5, 1)


def test_one_sentence_is_not_scored_letter_by_letter():
    with pytest.raises(TypeError, match="list of sentences"):
        trained(CHAT).score("how are you")


def test_kneser_ney_gives_the_values_worked_by_hand(tmp_path):
    # Unigrams have 1, 2 and 1 left neighbours: too few to estimate discounts, which are 0.5 and 1.
    # Bigram counts are 1, 2, 2 and 3, which gives discounts of 0.2, 1.7 and 3.
    save_model(trained("a b\na b\nb", order=2), tmp_path / "model.arpa")
    found = {ngram: 10**prob for ngram, (prob, _) in arpa_entries(tmp_path / "model.arpa").items()}
    assert [found[word] for word in ("<unk>", "a", "b", "</s>")] == pytest.approx(
        [1 / 8, 1 / 4, 3 / 8, 1 / 4]
    )
    assert found["<s> a"] == pytest.approx((2 - 1.7) / 3 + (1.7 + 0.2) / 3 * found["a"])
    assert found["a b"] == pytest.approx((2 - 1.7) / 2 + 1.7 / 2 * found["b"])


def test_katz_discounts_small_counts_by_good_turing_and_keeps_large_ones(tmp_path):
    text = babble(6000)
    lines = [["<s>", *line.split(), "</s>"] for line in text.splitlines() if line]
    bigrams = Counter(" ".join(line[at : at + 2]) for line in lines for at in range(len(line) - 1))
    seen, found = Counter(bigrams.values()), tmp_path / "model.arpa"
    save_model(trained(text, "katz", order=2), found)
    entries, common = arpa_entries(found), 6 * seen[6] / seen[1]
    for bigram, count in bigrams.items():
        if bigram.startswith("<s> "):
            turing = (count + 1) * seen[count + 1] / (count * seen[count])
            ratio = (turing - common) / (1 - common) if count <= 5 else 1
            assert 10 ** entries[bigram][0] == pytest.approx(ratio * count / len(lines), rel=1e-5)


@needs("lmplz")
@pytest.mark.parametrize(
    ("order", "cutoffs", "lines"),
    [(1, [], 3000), (2, [], 3000), (6, [], 3000), (4, [0, 1, 2], 3000), (3, [], 3)],
)
def test_kneser_ney_equals_lmplz(tmp_path, order, cutoffs, lines):
    # lmplz miscounts the last new word of a text if that word is repeated, so here it is not.
    (tmp_path / "text").write_text(babble(lines) + "last\n")
    options = ["-S", "50M", "--discount_fallback", *(["--prune", 0, *cutoffs] if cutoffs else [])]
    lmplz(without_blank_lines(tmp_path / "text", tmp_path / "lines"), tmp_path / "peer.arpa", order, *options)
    save_model(trained(babble(lines) + "last\n", order=order, cutoffs=cutoffs), tmp_path / "our.arpa")
    theirs, ours = arpa_entries(tmp_path / "peer.arpa"), arpa_entries(tmp_path / "our.arpa")
    assert ours.keys() - theirs.keys() == ({"<s> </s>"} if order == 1 else set())
    np.testing.assert_allclose([ours[ngram] for ngram in theirs], list(theirs.values()), atol=1e-5)


def test_a_vocabulary_can_be_fixed_or_cut_to_the_commonest_words():
    assert trained(CHAT, top_words=3).vocabulary.real_words == ["are", "how", "i"]
    fixed = trained(CHAT, vocabulary=["you", "zebra", "are"])
    assert fixed.vocabulary.real_words == ["are", "you", "zebra"]
    assert fixed.probabilities(TokenText.parse("zebra"))[0] > 0


@given(texts, texts, ngram_settings)
def test_a_model_renumbered_for_a_larger_vocabulary_scores_the_same(train, other, recipe):
    model = trained(train, **{**recipe, "top_words": None})
    larger = Vocabulary.of([*train.split(), *other.split()])
    rows = all_rows(model.with_vocabulary(larger), train)
    np.testing.assert_array_equal(rows[:, larger.ids(model.vocabulary.words)], all_rows(model, train))
    np.testing.assert_allclose(rows.sum(axis=1), 1, atol=1e-5)


def test_familiarity_grades_the_longest_history_with_continuations():
    model = trained(CHAT, order=3)
    ids = Stream(TokenText.parse("how are they zzz you"), model.vocabulary).ids
    lengths, bands = np.divmod(model.history_buckets(ids, np.arange(len(ids))), 4)
    assert lengths.tolist() == [1, 2, 2, 1, 0, 1]
    assert bands[4:].tolist() == [0, int(4 * model.backoffs[ids[4]])]
