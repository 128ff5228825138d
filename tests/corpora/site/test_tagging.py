import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.arrays.threads import core_count
from corpora.cleaning import PROFILES, Cleaner
from corpora.documents import Document, Markup, Turn, Utterance, WordTag
from corpora.models import Corpus
from corpora.pipelines import DEFAULT_PIPELINE
from corpora.storage.versions import load_text, open_version
from corpora.tagging import install
from corpora.tagging.chunks import tag_now
from corpora.tagging.status import tagging_status
from corpora.tokeniser import split_words
from corpora.versions.sources import resolve
from tests.corpora.site.conftest import dialogue, dialogues
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs.running import run_next

SENTENCES = [
    "On Monday, Dr. Anna Lee flew from New York to the University of Cambridge for $1,200.",
    "I didn't see the United Nations",
    "Bank of America",
    "Paris",
    "We met John. Smith came at half past nine  last  Friday.",
    "He's read War and Peace twice, hasn't he?",
    "She sent twenty-five well-known poems to The New York Times Company in March 2011.",
]


@pytest.fixture(scope="module")
def tagger():
    from corpora.tagging import tagger

    return tagger


def tags_of(text):
    return [text.tag_names[tag] for tag in text.tags]


def assert_same_as_spacy(tagger, sentences):
    import spacy

    utterances = [Utterance(sentence, split_words(sentence)) for sentence in sentences]
    expected = list(map(tagger.word_tags, spacy.load(DEFAULT_PIPELINE).pipe(sentences), utterances))
    pairs = [
        pair
        for ours, theirs in zip(tagger.tag_utterances(utterances), expected, strict=True)
        for pair in zip(ours, theirs, strict=True)
    ]
    assert sum(bool(theirs.entity) for _, theirs in pairs) > 30
    assert sum(ours == theirs for ours, theirs in pairs) >= 0.999 * len(pairs)


@pytest.fixture
def forks(tagger, monkeypatch):
    """Lists the processes that are forked, on a machine that seems to have two cores."""
    monkeypatch.setattr(tagger, "core_count", lambda: 2)
    forked, fork = [], os.fork

    def counted():
        forked.append(fork())
        return forked[-1]

    monkeypatch.setattr(os, "fork", counted)
    return forked


def test_a_small_job_is_tagged_as_spacy_does_in_this_process(tagger, forks):
    assert_same_as_spacy(tagger, SENTENCES * 2)
    assert forks == []


def test_a_large_job_is_tagged_as_spacy_does_by_processes_that_then_end(tagger, forks, monkeypatch):
    monkeypatch.setattr(tagger, "BATCH_WORDS", 20)
    monkeypatch.setattr(tagger, "MIN_WORDS_PER_PROCESS", 50)
    assert_same_as_spacy(tagger, SENTENCES * 2)
    assert len(forks) == 2 and not any(map(is_running, forks))


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def children_of(pid):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if int(stat.read_text().rpartition(") ")[2].split()[1]) == pid:
                yield int(stat.parent.name)


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.mark.skipif(sys.platform != "linux" or core_count() < 2, reason="Tagging would not fork here.")
def test_a_killed_command_leaves_no_process_and_a_worker_finishes_the_tags(site_env, tmp_path):
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "turnloom.settings",
        "TURNLOOM_JOB_LEASE_SECONDS": "8",
    }
    command = [sys.executable, "-m", "turnloom"]

    def run(*arguments):
        return subprocess.run([*command, *arguments], env=environment, check=True, capture_output=True).stdout

    @contextmanager
    def tagging(*arguments):
        """Waits until two processes are at work, and kills their parent afterwards."""
        with subprocess.Popen([*command, *arguments], env=environment) as parent:
            try:
                yield wait_for(lambda: len(forked := list(children_of(parent.pid))) == 2 and forked)
            finally:
                parent.kill()

    (tmp_path / "a.txt").write_text("".join(f"I have seen {n} dogs in the park.\n" for n in range(1300)))
    run("corpus", "import", tmp_path / "a.txt", "--name", "dogs")
    with tagging("corpus", "tag", "dogs") as forked:
        assert all(map(is_running, forked))
    wait_for(lambda: not any(map(is_running, forked)))
    with tagging("worker") as forked:
        wait_for(lambda: not any(map(is_running, forked)))
        wait_for(lambda: json.loads(run("corpus", "stats", "dogs", "--json"))["tagged_with"])


def test_a_main_verb_is_told_from_an_auxiliary(tagger):
    sentences = ["I have a dog.", "I have seen that."]
    owns, has_seen = tagger.tag_utterances([Utterance(text, split_words(text)) for text in sentences])
    assert (owns[1].upos, has_seen[1].upos, has_seen[3].upos) == ("VERB", "AUX", "PRON")


def test_real_news_is_tagged_as_spacy_does(tagger, real_data):
    articles = sorted((real_data / "corpora/bbc-news/sport").iterdir())[:12]
    lines = [line for path in articles for line in path.read_text(errors="ignore").splitlines()]
    assert_same_as_spacy(tagger, [line for line in lines if line.isascii() and split_words(line)])


def test_a_contraction_is_one_word_with_joined_tags(tagger):
    [tags] = tagger.tag_utterances([Utterance("I didn't see Paris.", ["I", "didn't", "see", "Paris"])])
    assert tags[1] == WordTag("do", "AUX", "VBD+RB", "")
    assert tags[3] == WordTag("Paris", "PROPN", "NNP", "GPE")


pieces = st.sampled_from(
    [*" \n\t.,'’\"-()…ßİ字🙂\u00a0", "ca n't", "U.S.", "e-mail", "OK", "uh", "I", "9:30", "a"]
)


@given(st.lists(pieces, max_size=15).map("".join), st.sampled_from(list(PROFILES)), st.sampled_from(Markup))
def test_every_cleaned_word_gets_one_tag(tagger, text, profile, markup):
    utterances = Cleaner(profile).clean(Document("d", [Turn("A", text)], markup=markup)).utterances()
    assert [len(tags) for tags in tagger.tag_utterances(utterances)] == [len(u.words) for u in utterances]


def test_workers_tag_each_sentence_once_and_a_new_version_only_its_new_ones(
    store, run_jobs, tagged_sentences, small_shards, monkeypatch
):
    monkeypatch.setattr("corpora.tagging.chunks.CHUNK_WORDS", 10)
    first = store()
    assert load_text(first).tags is None
    assert tagging_status(first).state == "working"
    run_jobs()
    assert len(tagged_sentences) == len(set(tagged_sentences)) == 13
    assert tags_of(load_text(first))[:5] == ["VBP", "PRP", "VBN", "PRP$", "NN"]

    second = store([dialogue("new", "Rain stopped play."), *dialogues()])
    run_jobs()
    assert tagged_sentences[13:] == ["Rain stopped play."]
    assert tags_of(load_text(second))[3:] == tags_of(load_text(first))
    assert tagging_status(second).state == "tagged"
    files = open_version(second)
    every = list(files.tagged_documents(np.arange(13)))
    assert [tag.xpos for d in every for u in d.utterances() for tag in u.tags] == tags_of(load_text(second))
    assert list(files.tagged_documents(np.array([1, 7, 8]))) == [every[1], every[7], every[8]]


def test_a_version_superseded_while_it_waits_gets_its_tags_too(store, run_jobs):
    first, second = store(), store(dialogues(13))
    run_jobs()
    assert load_text(first).tags is not None
    assert load_text(second).tags is not None


def test_tagging_goes_on_from_where_it_stopped(store, tagged_sentences, monkeypatch):
    monkeypatch.setattr("corpora.tagging.chunks.CHUNK_WORDS", 20)
    version = store()
    while not tagged_sentences:
        assert run_next("heavy")
    assert 0 < tagging_status(version).percent < 100
    tag_now(version)
    assert len(tagged_sentences) == 13
    assert version.tagged_at


def test_a_missing_pipeline_is_said_and_the_corpus_still_works(store, run_jobs):
    Corpus.objects.create(name="chats", pipeline="xx_absent_sm")
    version = store()
    run_jobs()
    status = tagging_status(version)
    assert (status.state, load_text(version).word_count) == ("stopped", 144)
    assert "python -m spacy download xx_absent_sm" in status.detail
    with pytest.raises(UserError, match="not installed"):
        resolve("chats", "train", tagged=True)


def test_a_source_is_tagged_when_tags_are_needed(store, tmp_path):
    store()
    (tmp_path / "words.txt").write_text("the dog barked\n")
    assert tags_of(resolve(str(tmp_path / "words.txt"), "train", tagged=True).text) == ["DT", "NN", "VBD"]
    assert tags_of(resolve("chats", "test", tagged=True).text)[:2] == ["VBP", "PRP"]


@pytest.fixture
def stand_in_tools(tmp_path, monkeypatch):
    """Scripts take the place of micromamba and of Python, so that nothing reaches for the network."""

    def script(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.defpath}")
    monkeypatch.setattr(install.sys, "executable", str(tmp_path / "python"))
    script("micromamba", "echo 'no such package' >&2; exit 1")
    script("python", "echo 'no route to host' >&2; exit 1")
    return script


def test_set_up_copies_the_pipeline_from_conda_forge(stand_in_tools, tmp_path):
    stand_in_tools("micromamba", 'mkdir -p "$4/lib/xx_sm" "$4/lib/xx_sm-3.8.0.dist-info"')
    install.install("xx_sm", tmp_path / "site")
    assert {path.name for path in (tmp_path / "site").iterdir()} == {"xx_sm", "xx_sm-3.8.0.dist-info"}


def test_set_up_goes_on_to_spacy_download(stand_in_tools, tmp_path):
    stand_in_tools("python", f'echo "$@" > "{tmp_path}/called"')
    install.install("xx_sm", tmp_path)
    assert (tmp_path / "called").read_text() == "-m spacy download xx_sm\n"


def test_set_up_says_why_each_route_failed(stand_in_tools, tmp_path):
    with pytest.raises(UserError, match=r"conda-forge: no such package\n  spacy download: no route to host"):
        install.install("xx_sm", tmp_path)
