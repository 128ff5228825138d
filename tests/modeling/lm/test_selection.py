import json

import pytest

from corpora.models import Corpus
from corpora.tokens import TokenText
from corpora.versions.sources import resolve
from modeling.lm.selection import select
from tests.corpora.erasing import erase_documents
from tests.modeling.lm.samples import CHAT, babble
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs.running import run_now

LIKE_CHAT = ["how are you", "i don't worry and she is fine", "how are your plants today"]


def test_the_utterances_most_like_the_target_are_chosen_up_to_the_size():
    pool = TokenText.parse("\n".join(babble(100, seed) + line for seed, line in enumerate(LIKE_CHAT)))
    chosen = select(pool, TokenText.parse(CHAT.title()), words=15)
    assert [" ".join(words) for words in chosen.utterances()] == LIKE_CHAT
    assert 490 < select(pool, TokenText.parse(CHAT), words=500).word_count <= 500
    assert select(pool, TokenText.parse(CHAT), words=10**9).fingerprint == pool.fingerprint


def test_a_pool_of_one_utterance_gives_it_and_an_empty_one_is_refused():
    assert select(TokenText.parse("a b c"), TokenText.parse("a"), words=1).word_count == 3
    with pytest.raises(UserError, match="pool has no words"):
        select(TokenText.parse(""), TokenText.parse(CHAT), words=5)


@pytest.fixture
def choose(cli, tmp_path, db):
    (tmp_path / "chat.txt").write_text(CHAT)
    documents = [
        {
            "id": f"d{n}",
            "split": "test" if n == 2 else "train",
            "turns": [{"speaker": "A", "text": text} for text in [*babble(6, n).splitlines(), line]],
        }
        for n, line in enumerate(LIKE_CHAT)
    ]
    (tmp_path / "pool.jsonl").write_text("\n".join(map(json.dumps, documents)))
    assert cli("corpus", "import", tmp_path / "pool.jsonl", "--name", "pool").exit_code == 0
    return lambda *more: cli(
        "model", "select", "--pool", "pool", "--like", tmp_path / "chat.txt", "--words", 10, *more
    )


def test_the_command_stores_a_version_from_the_training_split_that_erasure_reaches(choose, tmp_path):
    assert choose("--name", "chosen").exit_code == choose("-o", tmp_path / "chosen.txt").exit_code == 0
    assert [" ".join(words).lower() for words in resolve("chosen", "train").text.utterances()] == LIKE_CHAT[
        :2
    ]
    assert (tmp_path / "chosen.txt").read_text().lower() == "\n\n".join(LIKE_CHAT[:2]) + "\n"
    version = Corpus.objects.get(name="chosen").current
    run_now(erase_documents(Corpus.objects.get(name="pool"), ["d0"], "withdrawn").job)
    version.refresh_from_db()
    assert version.revoked_at


def test_a_selection_never_replaces_another_kind_of_corpus(choose):
    assert "it is not a selection" in choose("--name", "pool").stderr
    assert Corpus.objects.get(name="pool").versions.count() == 1
