import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.documents import Document, Turn, Utterance
from corpora.tokeniser import PLAIN_FILE
from corpora.tokens import TokenText, alphabetical, fold, require_cleaned
from tests.corpora.formats.reading import SAMPLES, cleaned, documents
from turnloom_core.foundation.errors import UserError

CLEAN = "the café isn't open\nno\n\nTea then\nyes please\nright\n"


def nested(text):
    utterances, turns, documents = list(text.utterances()), text.turn_starts, text.document_starts
    return [
        [utterances[turns[turn] : turns[turn + 1]] for turn in range(documents[at], documents[at + 1])]
        for at in range(text.document_count)
    ]


def test_lines_are_alternating_turns_and_blank_lines_part_documents():
    text = TokenText.parse(CLEAN)
    assert [len(document) for document in nested(text)] == [2, 3]
    assert text.speakers.tolist() == [0, 1, 0, 1, 0]
    assert text.turn_numbers().tolist() == [1, 2, 1, 2, 3]
    assert text.vocabulary[-4:] == ["Tea", "the", "then", "yes"]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("cp1252"),
        CLEAN.replace("'", "’").replace(" ", "\xa0").encode("utf-16"),
        ("\n\n" + CLEAN.replace(" ", " \t").replace("\n\n", "\n \n\n").strip()).encode(),
        unicodedata.normalize("NFD", CLEAN).replace("Tea", "\ufeffTea").encode(),
        "\n".join(line and f"<s> {line} </s>" for line in CLEAN.splitlines()).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "text").write_bytes(data)
    assert TokenText.read(tmp_path / "text").fingerprint == TokenText.parse(CLEAN).fingerprint


@given(st.text("ab<s/é’ʼﬁ–™ \n\t\x85\xa0\u1680\u2003\u2028\u3000\u200b", max_size=40))
def test_a_file_is_split_as_its_tokeniser_splits_it(text):
    lines = [PLAIN_FILE.words(PLAIN_FILE.normalise(line)) for line in text.split("\n")]
    assert list(TokenText.parse(text).utterances()) == [words for words in lines if words]


def test_a_file_is_spelt_as_cleaning_spells_but_split_only_at_spaces():
    text = TokenText.parse("donʼt ﬁx 10–20 well-known ?\x1a")
    assert list(text.utterances()) == [["don't", "fix", "10–20", "well-known", "?"]]


@pytest.mark.parametrize(
    ("raw", "word"),
    [
        ("How are you?\nFine\nGood", "you\\?"),
        ("It rained.\n\nWe left.", "rained\\."),
        ("well, i think so\nme too", "well,"),
        ("こんにちは、元気ですか。", "こんにちは、"),
        ("كيف حالك؟", "حالك؟"),
    ],
)
def test_raw_text_is_refused_with_the_cure(raw, word):
    with pytest.raises(UserError, match=f"\"{word}\".*turnloom corpus import 'my chat.txt' --name"):
        require_cleaned(TokenText.parse(raw), "my chat.txt")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "How are you ?\nFine , thanks .",
        "<s> MR. SMITH LEFT ,COMMA DID HE ?QUESTION-MARK </s>",
        "mr. smith of acme inc. paid <unk> N\nhe works for i. b. m.",
        "don &apos;t say &quot; no &quot;",
        "I live in the U.S.\nit costs 1,200.50\ncall [phone]\nat 9:30 p.m.",
        "今日 は 、 晴れ 。",
    ],
)
def test_cleaned_text_and_other_toolkits_files_pass(text):
    require_cleaned(TokenText.parse(text), "file")


@pytest.mark.parametrize("profile", ["aac", "verbatim"])
def test_every_line_that_cleaning_makes_passes(profile):
    for name in ("article.txt", "film.srt", "turk.tsv", "kitchen.cha", "list.mbox", "whatsapp.txt"):
        for words in TokenText.from_documents(cleaned(documents(SAMPLES / name), profile)).utterances():
            require_cleaned(TokenText.parse(" ".join(words)), name)


def test_real_training_files_pass_and_their_raw_source_does_not(real_data):
    for path in (real_data / "plain").glob("*.[dt]e*.txt"):
        require_cleaned(TokenText.read(path), path)
    with pytest.raises(UserError, match="raw text"):
        require_cleaned(TokenText.read(real_data / "corpora/turk-dialogues/turk-dialogues.txt"), "turk")


@given(st.lists(st.text("aAßẞsSİiΣσς", min_size=1, max_size=4), unique=True, min_size=1))
def test_the_words_under_any_prefix_lie_together(words):
    ordered, prefix = alphabetical(words), fold(words[0][:2])
    places = [at for at, word in enumerate(ordered) if fold(word[:2]).startswith(prefix)]
    assert places == list(range(places[0], places[-1] + 1))


def test_a_turn_that_cleaning_emptied_keeps_its_number():
    said = [Utterance("", ["hi"]), Utterance("", []), Utterance("", ["tea", "now"])]
    text = TokenText.from_documents(
        [Document("d", [Turn("Bo", "um"), Turn("Al", "", clean=said)], topic="food")]
    )
    assert nested(text) == [[[], [["hi"], ["tea", "now"]]]]
    assert (text.turn_numbers().tolist(), text.speakers.tolist(), text.topics) == ([2, 2], [0, 1], ["food"])


def test_parts_keep_their_words_and_tags_through_joining_and_saving(tmp_path):
    text = TokenText.parse(CLEAN)
    text = replace(text, tags=text.ids.copy(), tag_names=[word.upper() for word in text.vocabulary])
    first, second = text.take_documents([0]), text.take_documents(np.array([False, True]))
    assert first.vocabulary == ["café", "isn't", "no", "open", "the"]
    TokenText.concatenate([second, first]).save(tmp_path / "text")
    joined = TokenText.load(tmp_path / "text")
    assert (nested(joined), joined.document_ids) == (nested(text)[::-1], ["2", "1"])
    assert [joined.tag_names[tag] for tag in joined.tags] == [
        joined.vocabulary[word].upper() for word in joined.ids
    ]


def test_dropping_utterances_keeps_turns_and_documents():
    text = TokenText.parse(CLEAN)
    kept = text.keep_utterances(text.turn_numbers() == 3)
    assert (nested(kept), kept.vocabulary) == ([[[], []], [[], [], [["right"]]]], ["right"])
    assert kept.fingerprint != text.fingerprint


def test_a_national_code_page_is_read(tmp_path):
    text = "dzień dobry\nczy możesz mi podać herbatę\ndziękuję bardzo za pomoc\n"
    (tmp_path / "text").write_text(text, "cp1250")
    assert TokenText.read(tmp_path / "text").fingerprint == TokenText.parse(text).fingerprint
