import gzip

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

from corpora.tokens import TokenText
from modeling.lm.files import load_model, save_model
from modeling.lm.ngram.formats import arpa_reader, arpa_writer
from tests.modeling.lm.samples import CHAT, all_rows, arpa_entries, babble, ngram_settings, texts, trained
from turnloom_core.foundation.errors import UserError

# No <unk>, unsorted, and a trigram whose context "tea please" is not listed.
FOREIGN = """\
Made by another tool.

\\data\\
ngram 1=5
ngram 2=2
ngram 3=2

\\1-grams:
-0.5\ttea\t-0.2
-99\t<s>\t-0.1
-0.6\t</s>
-7e-1\tplease\t-0.3
-1\tcafé

\\2-grams:
-0.2\t<s> tea\t-0.4
-0.1\tplease </s>

\\3-grams:
-0.05\ttea please </s>
-0.15\t<s> tea café

\\end\\
"""
SENTENCES = {
    "tea please": -0.2 + (-0.4 - 0.2 - 0.7) - 0.05,
    "tea café": -0.2 - 0.15 - 0.6,
    "please": -0.8 - 0.1,
}


def read(tmp_path, data):
    (tmp_path / "model").write_bytes(data)
    return load_model(tmp_path / "model")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts, ngram_settings)
def test_a_model_comes_back_from_its_arpa_file(tmp_path, text, recipe):
    model = trained(text, **recipe)
    save_model(model, tmp_path / "model.arpa")
    np.testing.assert_allclose(
        all_rows(load_model(tmp_path / "model.arpa"), text), all_rows(model, text), rtol=1e-5
    )


def test_a_file_written_and_read_in_many_pieces_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(arpa_writer, "LINES_AT_ONCE", 37)
    monkeypatch.setattr(arpa_reader, "BYTES_AT_ONCE", 500)
    model = trained(babble(500))
    save_model(model, tmp_path / "model.arpa.gz")
    again = load_model(tmp_path / "model.arpa.gz")
    np.testing.assert_array_equal(again.children, model.children)
    np.testing.assert_allclose(again.probs, model.probs, rtol=1e-6)


def test_a_word_spelt_as_a_marker_in_capitals_comes_back_as_a_word(tmp_path):
    text = CHAT + "how are <UNK> today\n<S> i am </S>"
    model = trained(text)
    save_model(model, tmp_path / "MODEL.ARPA")
    assert "<UNK> today" in arpa_entries(tmp_path / "MODEL.ARPA")
    np.testing.assert_allclose(
        all_rows(load_model(tmp_path / "MODEL.ARPA"), text), all_rows(model, text), rtol=1e-5
    )


def test_words_of_any_length_and_numbers_of_any_size_are_spelt_out(tmp_path):
    words = [*("x" * length for length in (*range(1, 35), 1000)), "достопримечательность"]
    model = trained(" ".join(words) + "\n" + " ".join(words[::-1]), order=3)
    model.probs[3:7], model.backoffs[3:7] = [0, 1, 1e-12, 0.999], [0, 1, 1e12, 1.001]
    save_model(model, tmp_path / "model.arpa")
    entries = arpa_entries(tmp_path / "model.arpa")
    ngrams = [ngram for order in (1, 2, 3) for ngram in model.ngrams(order)]
    assert list(entries) == [" ".join(model.vocabulary.words[word] for word in ngram) for ngram in ngrams]
    expected = [(-99, -99), (0, 0), (-12, 12), (np.log10(0.999), np.log10(1.001))]
    np.testing.assert_allclose([entries[word] for word in words[:4]], expected, atol=2e-7)
    assert load_model(tmp_path / "model.arpa").vocabulary == model.vocabulary


@pytest.mark.parametrize(
    "data",
    [
        FOREIGN.encode(),
        FOREIGN.replace("\n", " \r\n").encode("utf-8-sig"),
        FOREIGN.replace("\t", "  ").strip().encode("cp1252"),
        FOREIGN.replace("s>", "S>").encode("utf-16"),
        gzip.compress(FOREIGN.encode()),
        FOREIGN.replace("-99", "-inf").replace("café\n\n\\2", "café\t+0.0E+0\n\n\\2").encode(),
    ],
    ids=["plain", "windows", "spaces", "capitals", "gzip", "numbers"],
)
def test_another_tools_file_scores_as_the_format_defines(tmp_path, data):
    assert read(tmp_path, data).score(list(SENTENCES)) == pytest.approx(list(SENTENCES.values()))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("\\end\\", "", "incomplete"),
        ("\\data\\", "", "neither a Turnloom model nor an ARPA file"),
        ("ngram 2=2", "ngram 2=3", "announces 3 2-grams but lists 2"),
        ("\\2-grams:", "\\4-grams:", "in order"),
        ("-0.1\tplease", "-0,1\tplease", "line 17: this 2-gram does not start with a log probability"),
        ("-0.1\tplease", "0.1\tplease", "line 17: this 2-gram has a log probability above 0"),
        ("-0.1\tplease", "-0.1\tcoffee", "line 17: this 2-gram holds a word that is not among the 1-grams"),
        ("-0.1\tplease", "-0.1\t", "line 17: this 2-gram has too few words"),
        ("-0.4\n", "tea\n", "line 16: this 2-gram has too many words"),
        ("-0.4\n", "-0.4 -0.4\n", "line 16: this 2-gram has too many words"),
        ("-0.4\n", "inf\n", "line 16: this 2-gram has too many words, or a backoff weight that is not"),
        ("-0.4\n-0.1", "nan\n\nx", "line 16: this 2-gram has too many words"),
        ("-0.1\tplease </s>", "\n \n-0.1", "line 19: this 2-gram has too few words"),
        ("</s>", "stop", "no 1-gram </s>"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, right, wrong, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, FOREIGN.replace(right, wrong).encode())


@pytest.mark.parametrize(
    "recipe", [{"order": 1}, {"order": 6}, {"kind": "katz", "cutoffs": [1, 2], "top_words": 99}]
)
def test_kenlm_scores_our_files_as_we_do(tmp_path, recipe):
    kenlm = pytest.importorskip("kenlm")
    model, sentences = trained(babble(1000), **recipe), babble(100, seed=1).splitlines()
    save_model(model, tmp_path / "model.arpa")
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    np.testing.assert_allclose([peer.score(line) for line in sentences], model.score(sentences), atol=1e-4)


@pytest.mark.parametrize("name", ["test", "test_nounk", "toy0", "toy1"])
def test_we_score_kenlms_files_as_it_does(real_data, name):
    kenlm, path = pytest.importorskip("kenlm"), real_data / "corpora" / "arpa" / f"{name}.arpa"
    model, peer, chance = load_model(path), kenlm.Model(str(path)), np.random.default_rng(0)
    spelt = np.array(model.vocabulary.words)
    listed = [
        " ".join(spelt[ngram[ngram > 2]])
        for order in range(1, model.order + 1)
        for ngram in model.ngrams(order)
    ]
    sentences = [" ".join(chance.choice(listed, 3)) for _ in range(300)]
    np.testing.assert_allclose(model.score(sentences), [peer.score(line) for line in sentences], atol=1e-4)


@pytest.mark.parametrize("kind", ["katz", "kneser-ney"])
def test_pocketsphinx_reads_our_probabilities(tmp_path, kind):
    sphinx, model = pytest.importorskip("pocketsphinx"), trained(CHAT, kind)
    save_model(model, tmp_path / "model.arpa")
    peer = sphinx.NGramModel.readfile(str(tmp_path / "model.arpa"))
    ours = model.probabilities(TokenText.parse("how are thirsty"))
    theirs = [peer.prob(words) for words in (["are", "how", "<s>"], ["thirsty", "are", "how", "<s>"])]
    assert 1.0001 ** np.array(theirs) == pytest.approx(ours[1:3], rel=1e-2)
