"""Rows read and written by plain SQL, for the statements that every participant's answer makes.

The ORM takes several times longer to compose a statement than the database takes to run it, and most of that
time would pass under a study's lock. Values that need it are still converted by their fields.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import CharField, Field, ForeignKey, IntegerField, Model, TextField
from django.db.models.base import ModelState

Row = TypeVar("Row", bound=Model)
STORED_AS_THEY_ARE = (IntegerField, ForeignKey, CharField, TextField)


@cache
def _fields(model: type[Model]) -> dict[str, Field]:
    return {field.name: field for field in model._meta.concrete_fields}


@cache
def _attributes(model: type[Model]) -> list[str]:
    return [field.attname for field in _fields(model).values()]


@cache
def _reading(model: type[Model]) -> tuple[str, list[tuple[int, Callable[..., Any], Any]]]:
    """The start of a query for whole rows, and what turns each stored value into a Python one."""
    table, fields = model._meta.db_table, _fields(model).values()
    converters = [
        (index, convert, column)
        for index, column in enumerate(field.get_col(table) for field in fields)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    return f"SELECT {', '.join(map(_quoted, fields))} FROM {table} AS t", converters


def _quoted(field: Field) -> str:
    return f'"{field.column}"'


def select(model: type[Row], condition: str, *parameters: Any) -> list[Row]:
    """The condition may call the table `t`."""
    database = connections[DEFAULT_DB_ALIAS]
    query, converters = _reading(model)
    with database.cursor() as cursor:
        cursor.execute(f"{query} WHERE {condition}", parameters)
        records = [list(record) for record in cursor.fetchall()]
    for values in records:
        for index, convert, column in converters:
            values[index] = convert(values[index], column, database)
    return [_instance(model, values) for values in records]


def _instance(model: type[Row], values: list[Any]) -> Row:
    """Filled as unpickling fills one: the constructor takes longer than the query."""
    row = model.__new__(model)
    row._state = ModelState()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    vars(row).update(zip(_attributes(model), values, strict=True))
    return row


def first(model: type[Row], condition: str, *parameters: Any) -> Row | None:
    return next(iter(select(model, f"{condition} LIMIT 1", *parameters)), None)


def get(model: type[Row], pk: int, *, lock: bool = False) -> Row:
    # NO KEY leaves others free to insert rows that refer to this one.
    locking = " FOR NO KEY UPDATE" if lock and connection.features.has_select_for_no_key_update else ""
    if found := select(model, f"id = %s{locking}", pk):
        return found[0]
    raise model.DoesNotExist  # type: ignore[attr-defined]


def count(model: type[Model], condition: str, *parameters: Any) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {model._meta.db_table} AS t WHERE {condition}", parameters)
        return cursor.fetchone()[0]


def insert(row: Model) -> None:
    database = connections[DEFAULT_DB_ALIAS]
    statement, fields = _inserting(type(row), with_key=False)
    values = _stored(fields, _values(row, fields), database)
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute(statement, values)
            row.pk = cursor.lastrowid
        else:
            cursor.execute(f"{statement} RETURNING id", values)
            row.pk = cursor.fetchone()[0]
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def insert_unchanged(model: type[Model], records: Sequence[Sequence[Any]], using: str) -> None:
    """Whole rows from `values_list()`. `bulk_create` would restamp each `auto_now_add` date."""
    database = connections[using]
    statement, fields = _inserting(model, with_key=True, count=len(records))
    with database.cursor() as cursor:
        cursor.execute(
            statement, [value for record in records for value in _stored(fields, record, database)]
        )


@cache
def _inserting(model: type[Model], with_key: bool, count: int = 1) -> tuple[str, list[Field]]:
    fields = [field for field in _fields(model).values() if with_key or not field.primary_key]
    columns, places = ", ".join(map(_quoted, fields)), f"({', '.join(['%s'] * len(fields))})"
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {', '.join([places] * count)}", fields


def update(row: Model, *names: str) -> None:
    if names:
        database = connections[DEFAULT_DB_ALIAS]
        statement, fields = _updating(type(row), names)
        with database.cursor() as cursor:
            cursor.execute(statement, [*_stored(fields, _values(row, fields), database), row.pk])


@cache
def _updating(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Field]]:
    fields = [_fields(model)[name] for name in names]
    changes = ", ".join(f"{_quoted(field)} = %s" for field in fields)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", fields


def _values(row: Model, fields: list[Field]) -> list[Any]:
    return [getattr(row, field.attname) for field in fields]


def _stored(fields: list[Field], values: Sequence[Any], database: BaseDatabaseWrapper) -> list[Any]:
    return [
        value if isinstance(field, STORED_AS_THEY_ARE) else field.get_db_prep_save(value, database)
        for field, value in zip(fields, values, strict=True)
    ]
