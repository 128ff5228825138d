"""One lock a study: slots, money and totals are checked and changed together, in a short transaction."""

import copy
import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from django.db import connection, transaction

from collection.models import Study
from turnloom_core.foundation import rows

RUNNING_FIELDS = (
    "state",
    "paused_by",
    "current_round",
    "dialogue_counts",
    "scenario_counts",
    "removed_turn_counts",
    "review_counts",
    "accepted_unread",
    "items_answered",
    "sittings_worked",
    "people_worked",
    "seconds_worked",
    "uploaded_turns_used",
    "unpublished_changes",
    "unpublished_removals",
    "committed",
)

_held: ContextVar[Study | None] = ContextVar("locked_study", default=None)
# SQLite keeps its log beside the file that a link points to.
_real_path = cache(os.path.realpath)
# macOS has only the slower one.
_sync = getattr(os, "fdatasync", os.fsync)


@contextmanager
def locked(study_id: int) -> Iterator[Study]:
    """Yield the study, fresh and locked, and save its running fields on the way out.

    Nested calls share the outer one's instance. SQLite has no row locks, but its transactions begin
    IMMEDIATE, which comes to the same.
    """
    outer = _held.get()
    if outer is not None and outer.pk == study_id:
        yield outer
        return
    with _transaction():
        study = rows.get(Study, study_id, lock=True)
        before = {name: copy.copy(getattr(study, name)) for name in RUNNING_FIELDS}
        reset = _held.set(study)
        try:
            yield study
        finally:
            _held.reset(reset)
        changed = [name for name in RUNNING_FIELDS if getattr(study, name) != before[name]]
        rows.update(study, *changed)


@contextmanager
def _transaction() -> Iterator[None]:
    with ExitStack() as line:
        line.enter_context(_in_line())
        with transaction.atomic():
            # First among the hooks, so that the others act only on what is on disk.
            transaction.on_commit(line.close)
            yield


@contextmanager
def _in_line() -> Iterator[None]:
    """Only for speed. SQLite's waiters sleep and retry, leaving its lock idle; the kernel wakes one at once.

    A transaction that has begun already holds SQLite's lock, and must not wait behind those who want it.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    database = _real_path(connection.settings_dict["NAME"])
    with _synced_afterwards(f"{database}-wal"), Path(f"{database}-queue").open("ab", buffering=0) as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        yield


@contextmanager
def _synced_afterwards(log_path: str) -> Iterator[None]:
    """Sync SQLite's log on leaving instead of in the commit, so the next in line does not wait for the disk.

    That sync is all that FULL adds to NORMAL: the caller still goes on only once its work is on disk.
    """
    _set_synchronous("NORMAL")
    try:
        with Path(log_path).open("rb", buffering=0) as log:
            yield
            _sync(log)
    finally:
        _set_synchronous("FULL")


def _set_synchronous(level: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA synchronous={level}")
