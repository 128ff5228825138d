"""Finds the header and rows of a CSV, TSV or spreadsheet, however it was saved."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import median

from corpora.formats import limits
from corpora.formats.input_file import InputFile
from corpora.formats.tables.spreadsheets import SPREADSHEET_SUFFIXES, sheets_of

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"  # The csv module wants one, and text never holds this.
_ROWS_ABOVE_HEADER = 30
_FORMULA_GUARD = re.compile(r"'(?=[\s\"]*[=+\-@])")

Row = list[str]
Table = tuple[Row, Iterator[Row]]
HeaderTest = Callable[[Row], bool]

csv.field_size_limit(limits.MAX_DOCUMENT_CHARACTERS)


def header_and_rows(source: InputFile, is_header: HeaderTest) -> Table | None:
    """The first header that passes the test, with the filled rows below it, each as wide as the header."""
    return next(tables(source, is_header), None)


def tables(source: InputFile, is_header: HeaderTest) -> Iterator[Table]:
    """One table for each sheet that has such a header."""
    if source.suffix in SPREADSHEET_SUFFIXES:
        yield from _sheet_tables(source, is_header)
    elif found := _header_line(source, is_header):
        line, separator = found
        rows = _delimited_rows(source, separator, line)
        if header := next(filter(is_header, islice(rows, _ROWS_ABOVE_HEADER)), None):
            if line != source.first_lines[0]:
                source.skip(f"above line {source.line}", "taken for a title")
            yield header, _fitted(rows, header, source)


def _sheet_tables(source: InputFile, is_header: HeaderTest) -> Iterator[Table]:
    others, found = [], False
    for name, rows in sheets_of(source):
        for place, row in enumerate(filter(any, islice(rows, _ROWS_ABOVE_HEADER))):
            if is_header(row):
                if place:
                    source.skip(f"sheet {name!r} above row {source.line}", "taken for a title")
                found = True
                yield row, _fitted(rows, row, source)
                break
        else:
            others.append(name)
    for name in others if found else ():
        source.skip(f"sheet {name!r}", "no header names its text")


def _header_line(source: InputFile, is_header: HeaderTest) -> tuple[str, str] | None:
    """The header's line and separator. A lone cell is a title, unless most lines are lone cells."""
    lone = None
    for line in source.first_lines:
        cells, separator = _widest_split(line)
        if not is_header(cells):
            continue
        if width(cells) < 2:
            lone = lone or (line, separator if len(cells) > 1 else _NO_SEPARATOR)
        elif lone is None or median(width(_widest_split(each)[0]) for each in source.first_lines) > 1:
            return line, separator
    return lone


def width(row: Row) -> int:
    """The number of filled cells."""
    return sum(map(bool, row))


def _widest_split(line: str) -> tuple[Row, str]:
    splits = ((_split_line(line, separator), separator) for separator in _SEPARATORS)
    return max(splits, key=lambda split: width(split[0]))


def _split_line(line: str, separator: str) -> Row:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _delimited_rows(source: InputFile, separator: str, header_line: str) -> Iterator[Row]:
    literal = separator not in ",;" and _quotes_are_literal(source, separator, header_line)
    reader = _reader(source, separator, header_line, literal)
    start = source.line + 1
    try:
        for row in reader:
            yield [cell.strip() for cell in row]
            start = source.line + 1
    except csv.Error as error:
        cause = "a cell is too long" if "limit" in str(error) else "a quoted cell is not closed properly"
        raise source.error(f'{cause}. Write a quote inside a quoted cell as "".', start) from None


def _reader(source: InputFile, separator: str, header_line: str, literal: bool) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        remaining = source.lines()
        # A title above the header may hold any quotes, so it is never parsed.
        yield next((line for line in remaining if line.strip().startswith(header_line)), "").rstrip(" ")
        yield from (
            line.rstrip(" ") + "\n" if line.rstrip(" ").endswith('"') else line + "\n" for line in remaining
        )

    return csv.reader(
        lines(),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        strict=True,
        skipinitialspace=True,
    )


def _quotes_are_literal(source: InputFile, separator: str, header_line: str) -> bool:
    """Spreadsheets quote the cells of a TSV; scripts mostly do not. Only the whole file can tell which."""
    try:
        rows = _reader(source, separator, header_line, literal=False)
        return any(separator in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return True


def _fitted(rows: Iterator[Row], header: Row, source: InputFile) -> Iterator[Row]:
    named = max(place for place, name in enumerate(header, 1) if name)
    names = [name.lower() for name in header[:named]]
    for row in rows:
        if any(row[len(header) :]):
            raise source.error(
                f"the row has {len(row)} cells and the header {named}. "
                "Put quotes round text that holds the separator."
            )
        # Joined files repeat their header.
        if any(row) and not (row[0].lower() == names[0] and [cell.lower() for cell in row[:named]] == names):
            cells = [cell[1:] if cell[:1] == "'" and _FORMULA_GUARD.match(cell) else cell for cell in row]
            yield cells + [""] * (len(header) - len(cells))
