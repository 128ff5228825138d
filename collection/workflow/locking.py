"""One lock for each study, so that slots, money and totals are checked and changed together."""

import fcntl
import pickle
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from django.db import connection, transaction

from collection.models import Study

# What participants' work usually needs of a study. The ORM's time grows with the number of columns.
_WORK_FIELDS = """code state paused_by schedule current_round target turns items_per_assignment
assignments_per_person lease_seconds check_percent consent_version recruiter reward fee_percent budget
committed dialogue_counts scenario_counts items_answered assignments_worked people_worked seconds_worked
unpublished_changes"""
WORK_FIELDS = _WORK_FIELDS.split()

# The study that is locked now, and its fields' values in the database.
_current: ContextVar[tuple[Study, dict[str, Any]] | None] = ContextVar("locked_study", default=None)
_one_thread = threading.Lock()
_COLUMNS = {field.attname for field in Study._meta.fields}


@contextmanager
def locked(study_id: int, only: Sequence[str] = ()) -> Iterator[Study]:
    """Yield the study, fresh and locked in a transaction, and save every changed field on the way out.

    Nested calls share one instance. SQLite has no row locks, but its transactions begin IMMEDIATE, which
    keeps all other writers out. `only` names the fields to read at once; the others are read on first use.
    """
    if (outer := _current.get()) and outer[0].pk == study_id:
        yield outer[0]
        _save_changes(*outer)
        outer[1].update(_snapshot(outer[0]))
        return
    with _transaction():
        # NO KEY leaves others free to insert rows that refer to the study.
        studies = Study.objects.only(*only) if only else Study.objects
        study = studies.select_for_update(no_key=True).get(pk=study_id)
        stored = _snapshot(study)
        token = _current.set((study, stored))
        try:
            yield study
        finally:
            _current.reset(token)
        _save_changes(study, stored)


def _loaded_values(study: Study) -> dict[str, Any]:
    return {name: value for name, value in vars(study).items() if name in _COLUMNS}


def _snapshot(study: Study) -> dict[str, Any]:
    """A deep copy of the fields' values. Pickling makes it several times faster than `deepcopy` does."""
    return pickle.loads(pickle.dumps(_loaded_values(study)))


def _save_changes(study: Study, stored: dict[str, Any]) -> None:
    loaded = _loaded_values(study)
    changes = {name: value for name, value in loaded.items() if name not in stored or stored[name] != value}
    if changes and study.pk:  # It has no key once it has been deleted.
        Study.objects.filter(pk=study.pk).update(**changes)


@contextmanager
def _transaction() -> Iterator[None]:
    """On SQLite, writers first queue on a file lock.

    SQLite's own waiters sleep and retry, which leaves its lock idle, whereas the kernel wakes the next one at
    once. A transaction that has already begun holds SQLite's lock, so it must not join the queue.
    """
    with ExitStack() as queue:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            # With one waiter in each process, they take turns, and each draws pages while another writes.
            queue.enter_context(_one_thread)
            file = queue.enter_context(Path(f"{connection.settings_dict['NAME']}-queue").open("ab"))
            fcntl.flock(file, fcntl.LOCK_EX)
        with transaction.atomic():
            # Leave the queue before the other commit hooks run, since they may lock a study too.
            transaction.on_commit(queue.close)
            yield
