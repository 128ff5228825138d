import fcntl
from pathlib import Path

import pytest
from django.db import connection, transaction

from collection.models import Study
from collection.workflow.locking import locked
from tests.collection.crowd import draft_study, fresh

pytestmark = pytest.mark.django_db(transaction=True)


def test_every_change_to_a_locked_study_is_saved():
    study = draft_study()
    with locked(study.pk) as held:
        held.name, held.items_answered = "Renamed", 3
        held.check_items[0]["turns"].append("Changed in place")
        held.dialogue_counts.update({"growing/1": 2, "growing/2": 0})
    fresh(study)
    assert (study.name, study.items_answered) == ("Renamed", 3)
    assert study.check_items[0]["turns"][-1] == "Changed in place"
    assert dict(study.dialogue_counts) == {"growing/1": 2}


def test_fields_that_were_not_read_at_once_are_saved_too():
    study = draft_study()
    with locked(study.pk, only=["target"]) as held:
        held.name = "Set without being read"
        held.removed_turn_counts["2"] += 1
    assert (fresh(study).name, study.removed_turn_counts) == ("Set without being read", {"2": 1})


def test_a_nested_change_can_be_read_back_at_once_and_changed_back():
    study = draft_study(target=2)
    with locked(study.pk) as outer:
        with locked(study.pk) as inner:
            inner.target = 9
        assert inner is outer and fresh(study).target == 9
        outer.target = 2
    assert fresh(study).target == 2


def test_a_failure_saves_nothing_not_even_a_nested_change():
    study = draft_study(target=2)
    with pytest.raises(Study.DoesNotExist), locked(study.pk):
        with locked(study.pk) as inner:
            inner.target = 9
        Study.objects.get(pk=0)
    assert fresh(study).target == 2


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's writers queue on a file.")
def test_commit_hooks_run_after_the_next_writer_is_let_in_and_commits_are_synced():
    def hook():
        with Path(f"{connection.settings_dict['NAME']}-queue").open("ab") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX | fcntl.LOCK_NB)
        ran.append(True)

    ran = []
    with locked(draft_study().pk), connection.cursor() as cursor:
        transaction.on_commit(hook)
        assert cursor.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
    assert ran
