"""No stored model offers or exports a personal detail, whenever it was trained."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from corpora.versions.store import VersionFiles, load_text
from modeling import tasks
from modeling.models import Build, Follow
from modeling.retraining import builds, cards, follows
from modeling.serving.details import is_masked
from modeling.storage.selections import store_selection
from tests.modeling.site.texts import chats, dialogue, store
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.files import local_path

pytestmark = pytest.mark.usefixtures("undrawn")
NAME = "kitchen-kneser-ney"
PARTS = ["702", "555", "0143", "7025550188", "quince", "private"]
SAID = ["call 702 555 0143 today", "call 7025550188 now", "come to 12 Quince Street", "ask [private] first"]


@pytest.fixture
def calls(researcher):
    """Dev text has the numbers too, so that a model which knows them saves more."""
    splits = ["train", "train", "dev", "test"]
    documents = [dialogue(f"c{n}", *SAID, f"bye{n}", split=splits[n % 4]) for n in range(12)]
    return store(documents=[*chats(), *documents], owner=researcher)


@pytest.fixture
def old_follow(calls, researcher, monkeypatch):
    """As the first release left it, and as the upgrade finds it."""
    with monkeypatch.context() as old:
        old.setattr(VersionFiles, "tokens", VersionFiles.unmasked_tokens)
        old.setattr("modeling.experiments.plan.RULES_VERSION", 0)
        old.setattr("modeling.retraining.training.MASKING", {})
        follow = follows.finish(follows.follow_corpus(calls.corpus, researcher, ["kneser-ney"]))
    Follow.objects.update(tried_at=None)
    return follow


@pytest.fixture
def leaked(api_for, researcher, cli, tmp_path):
    """The parts of details that a keyboard, the command or an export gives out."""

    def look():
        client, found = api_for(researcher), []
        for text in ("call ", "call 702", "call 702 ", "call 702 555 ", "to 12 ", "ask ", "ask p"):
            body = {"text": text, "count": 100, "allow_obscenities": True}
            found += client.post(f"/api/v1/models/{NAME}/predict", body, "application/json").json()["words"]
            found.append(cli("predict", NAME, text).stdout)
        for format in ("arpa", "presage"):
            result = cli("model", "export", NAME, "--format", format, "-o", tmp_path / format)
            assert result.exit_code == 0, result.stderr
        with closing(sqlite3.connect(tmp_path / "presage")) as database:
            found += [word for (word,) in database.execute("SELECT word FROM _1_gram")]
        found += [line.split("\t")[1] for line in (tmp_path / "arpa").open() if "\t" in line]
        assert "today" in found
        return [part for part in PARTS if part in " ".join(found).lower()]

    return look


def test_a_new_model_never_sees_a_detail(calls, researcher, leaked):
    follows.finish(follows.follow_corpus(calls.corpus, researcher, ["kneser-ney"]))
    assert leaked() == []
    assert b"7025550188" not in b"".join(cards.hand_over(Build.objects.get(), researcher).streaming_content)


def test_an_earlier_model_withholds_its_details_until_it_has_retrained_itself(
    old_follow, researcher, leaked, run_jobs
):
    old = builds.served_build(old_follow.predictors.get())
    assert b"7025550188" in local_path(old.file).read_bytes()
    assert leaked() == []
    with pytest.raises(UserError, match="before personal details were masked"):
        cards.hand_over(old, researcher)

    tasks.watch_corpora.work(None)
    assert builds.served_build(old_follow.predictors.get()) == old
    run_jobs()

    new = builds.served_build(old_follow.predictors.get())
    assert (new.number, is_masked(new)) == (2, True)
    assert b"7025550188" not in local_path(new.file).read_bytes()
    assert new.figures["words"] < old.figures["words"]  # Measured again, and not taken from the cache.
    assert not follows.is_due(Follow.objects.get())
    builds.serve(old, researcher)
    assert leaked() == []


def test_a_selection_is_stored_masked(researcher):
    pool = store(documents=[dialogue("d", "it is 555-0143 okay")], owner=researcher)
    chosen = store_selection("chosen", pool, None, np.array([True]), "it", lambda *_: None)
    assert next(VersionFiles(chosen).documents()).turns[0].text == "it is [phone] okay"
    assert list(load_text(chosen).utterances()) == [["it", "is", "[phone]", "okay"]]
