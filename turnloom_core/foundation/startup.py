import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.home import home

_SETTINGS = "turnloom.settings"
_MIGRATION_LOCK = 0x7475726E


@functools.cache
def open_site() -> None:
    """Set up Django and bring the database up to date. Import models after calling this."""
    _configure()
    django.setup()
    try:
        with _migration_lock():
            migrate(DEFAULT_DB_ALIAS, "A newer Turnloom has changed this site's database. Upgrade this one.")
    except OperationalError as error:
        raise UserError(f"Cannot open the database: {error}") from error


def _configure() -> None:
    """In a notebook or script, load our settings without changing its environment, time zone or logging."""
    if not settings.configured and os.environ.get("DJANGO_SETTINGS_MODULE") != _SETTINGS:
        own = {name: value for name, value in vars(import_module(_SETTINGS)).items() if name.isupper()}
        settings.configure(**own | {"LOGGING_CONFIG": None})
    if "corpora" not in settings.INSTALLED_APPS:
        raise UserError("This process runs another Django project. Open stored corpora in a separate one.")


def migrate(database: str, if_newer: str) -> None:
    executor = MigrationExecutor(connections[database])
    if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise UserError(if_newer)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", database=database, interactive=False, verbosity=0)


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Processes that start together would all create the tables. On PostgreSQL they may share no disk."""
    if connection.vendor != "postgresql":
        with FileLock(home() / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
