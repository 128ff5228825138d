"""Rows to and from a SQLite file, which any later version can migrate and either database can load."""

import csv
import io
import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction
from django.db.models import AutoField, Max, Model
from django.db.utils import ConnectionHandler

from turnloom_core.foundation.startup import migrate

SNAPSHOT = "snapshot"
ROWS_AT_A_TIME = 200
# Links and payment tokens are made from ids. Those given out after a backup must never name a new row.
IDS_SKIPPED = 1_000_000
_LOCK_REFUSALS = ("55P03", "40P01")  # timed out, deadlocked


def write_snapshot(path: Path) -> None:
    """The database as it stood at one moment, without holding up writers."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
        return
    with opened_snapshot(path), transaction.atomic(), transaction.atomic(using=SNAPSHOT):
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        _replace_rows(all_models(), source=DEFAULT_DB_ALIAS, target=SNAPSHOT)


@contextmanager
def opened_snapshot(path: Path) -> Iterator[None]:
    """Make the file a second database, migrated to this version."""
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections[SNAPSHOT] = ConnectionHandler({DEFAULT_DB_ALIAS: {}, SNAPSHOT: sqlite})[SNAPSHOT]
    try:
        migrate(SNAPSHOT, if_newer="This backup was made by a newer Turnloom. Upgrade, then restore it.")
        yield
    finally:
        connections[SNAPSHOT].close()
        del connections[SNAPSHOT]


def lock_all() -> None:
    """Keep everyone else out until the transaction ends. On SQLite, beginning it has done so."""
    if connection.vendor == "postgresql":
        while not _tables_locked():
            time.sleep(0.05)


def _tables_locked() -> bool:
    """Gives way to a transaction that holds one table and wants another, which would be a deadlock."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '200ms'")
            cursor.execute(f"LOCK TABLE {', '.join(model._meta.db_table for model in all_models())}")
            cursor.execute("SET LOCAL lock_timeout = DEFAULT")
    except OperationalError as error:
        if getattr(error.__cause__, "pgcode", None) not in _LOCK_REFUSALS:
            raise
        return False
    return True


def load_snapshot(kept: Collection[type[Model]]) -> None:
    """Replace the rows of all but the `kept` tables with the opened snapshot's. Call it in a transaction."""
    models = [model for model in all_models() if model not in kept]
    numbered = [model for model in models if isinstance(model._meta.pk, AutoField)]
    highest_before = {model: _highest_id(model) for model in numbered}
    _replace_rows(models, source=SNAPSHOT, target=DEFAULT_DB_ALIAS)
    for model in numbered:
        _set_last_id(model, max(highest_before[model], _highest_id(model) + IDS_SKIPPED))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # Otherwise pages scan whole tables until autovacuum runs.


def all_models() -> list[type[Model]]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


def _replace_rows(models: list[type[Model]], source: str, target: str) -> None:
    database = connections[target]
    tables = [model._meta.db_table for model in models]
    database.ops.execute_sql_flush(database.ops.sql_flush(no_style(), tables))
    for model in models:
        _copy_table(model, source, target)


def _copy_table(model: type[Model], source: str, target: str) -> None:
    if connections[target].vendor == "postgresql":
        return _copy_as_csv(model, source, target)
    # Not `bulk_create`, which would set each `auto_now_add` date to the present.
    database, fields = connections[target], model._meta.concrete_fields
    columns, values = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    records = model._base_manager.using(source).order_by().values_list().iterator(ROWS_AT_A_TIME)
    with database.cursor() as cursor:
        while batch := list(islice(records, ROWS_AT_A_TIME)):
            prepared = [
                [field.get_db_prep_save(value, database) for field, value in zip(fields, row, strict=True)]
                for row in batch
            ]
            cursor.executemany(f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({values})", prepared)


def _copy_as_csv(model: type[Model], source: str, target: str) -> None:
    """PostgreSQL reads each value as SQLite stores it, so none need pass through its field."""
    table, columns = model._meta.db_table, [f'"{field.column}"' for field in model._meta.concrete_fields]
    copy = f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT csv, NULL 'nan')"
    with connections[source].cursor() as reading, connections[target].cursor() as writing:
        # A unary + hides the column's declared type, so Django returns the value as it is stored.
        reading.execute(f"SELECT {', '.join(f'+{column}' for column in columns)} FROM {table}")
        while batch := reading.fetchmany(ROWS_AT_A_TIME):
            lines = io.StringIO()
            csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_csv_values, batch))
            lines.seek(0)
            with connections[target].wrap_database_errors:
                writing.copy_expert(copy, lines)


def _csv_values(record: tuple[object, ...]) -> list[object]:
    """Nulls become NaN, which `csv` writes without quotes and SQLite never stores."""
    return [
        math.nan if value is None else rf"\x{value.hex()}" if isinstance(value, bytes) else value
        for value in record
    ]


def _highest_id(model: type[Model]) -> int:
    return model._base_manager.aggregate(highest=Max("pk"))["highest"] or 0


def _set_last_id(model: type[Model], last_id: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
