"""Gathers the scattered rows of each dialogue on disk, so that memory does not grow with the file."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from corpora.formats.input_file import InputFile
from corpora.formats.limits import MAX_DOCUMENT_CHARACTERS


def temporary_database(table: str) -> sqlite3.Connection:
    """With no name, SQLite spills to a file that deletes itself."""
    database = sqlite3.connect("", check_same_thread=False)
    database.execute(f"CREATE TABLE {table}")
    return database


def grouped(rows: Iterable[tuple[str, Any]], source: InputFile) -> Iterator[tuple[str, list[Any]]]:
    """Each key with its values in file order. Keys come in order of first appearance."""
    with closing(temporary_database("rows (key BLOB, line INTEGER, value BLOB)")) as database:
        database.executemany(
            "INSERT INTO rows VALUES (?, ?, ?)",
            ((key.encode(errors="ignore"), source.line, marshal.dumps(value)) for key, value in rows),
        )
        ordered = database.execute(
            "SELECT key, line, value FROM rows ORDER BY min(rowid) OVER (PARTITION BY key), rowid"
        )
        for key, group in groupby(ordered, key=lambda row: row[0]):
            values, size = [], 0
            for _, source.line, value in group:
                values.append(marshal.loads(value))
                # Stored rows hold labels as well as text, so the exact limit is applied later.
                if (size := size + len(value)) > 8 * MAX_DOCUMENT_CHARACTERS:
                    source.check_length(size)
            yield key.decode(), values
