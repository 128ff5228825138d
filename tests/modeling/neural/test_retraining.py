import pytest

from corpora.erasure.deleting import delete_corpus
from modeling import cleanup
from modeling.models import ModelVersion
from modeling.retraining import groups
from tests.modeling.site.texts import chats, store
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.home import home
from turnloom_core.jobs.running import run_now

NETWORK = {"kind": "recurrent", "hidden": 8, "embedding": 8, "epochs": 3}


def checkpoints():
    return list(home().glob("checkpoints/cells/*/*.safetensors"))


@pytest.fixture
def group(torch, researcher, monkeypatch):
    monkeypatch.setattr("modeling.lm.neural.weights.SECONDS_BETWEEN_SAVES", 0)
    assert not checkpoints()
    return groups.follow_corpus(store("kitchen", chats(), researcher).corpus, researcher, {"net": NETWORK})


def test_a_retraining_that_was_stopped_resumes_its_network(group):
    before, after = [], []

    def stop(done, total, note):
        before.append(note)
        if "epoch 2 of" in note:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_now(group.job, stop)
    run_now(groups.request_training(group), lambda done, total, note: after.append(note))

    assert any("epoch 1 of" in note for note in before)
    assert any("epoch 3 of" in note for note in after) and not any("epoch 1 of" in note for note in after)
    assert ModelVersion.objects.count() == 1 and not checkpoints()


def test_a_withdrawal_stops_a_training_and_deletes_its_checkpoint(group, monkeypatch):
    monkeypatch.setattr("modeling.experiments.measuring.SECONDS_BETWEEN_CHECKS", 0)

    def withdraw(*progress):
        if checkpoints():
            delete_corpus(group.corpus, None)

    with pytest.raises(UserError, match="revoked"):
        run_now(group.job, withdraw)
    assert checkpoints()
    cleanup.clean_this_process()

    assert not ModelVersion.objects.exists() and not checkpoints()
