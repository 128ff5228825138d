"""CSV that a spreadsheet opens as text, never as a formula. Needs no Django."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cell: Any) -> Any:
    """Guard a string with the apostrophe that spreadsheets take to mean text. Numbers pass."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def csv_lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow(map(as_text, row))
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()
