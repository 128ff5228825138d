from django.db import OperationalError, connection

from turnloom_core.jobs.registry import job
from turnloom_core.jobs.running import Run


@job("collection.empty_write_ahead_log", queue="quick")
def empty_write_ahead_log(run: Run) -> None:
    """SQLite overwrites erased text in its main file, but a quiet site's log would keep the old pages."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise OperationalError("The log is still being read.")
