"""The rows of a workbook's sheets, as text."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from corpora.formats import limits
from corpora.formats.input_file import InputFile

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,8})"[^<>/]*>')


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def sheets_of(source: InputFile) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """The name and rows of each sheet that has any."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(source.path):
            _check_size(source)
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height:
                yield name, _sheet_rows(sheet.iter_rows(), source)
    except (CalamineError, *_DAMAGE) as error:
        raise source.error(f"this is not a readable spreadsheet ({error}).", 0) from None


def _sheet_rows(rows: Iterable[Iterable[object]], source: InputFile) -> Iterator[list[str]]:
    for source.line, row in enumerate(rows, 1):
        yield [cell_text(value).strip() for value in row]


def _check_size(source: InputFile) -> None:
    with zipfile.ZipFile(source.path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > limits.max_unpacked_bytes(source.path.stat().st_size):
            raise source.error(f"it unpacks to more than {limits.MAX_EXPANSION} times its size.")
        for name in archive.namelist():
            with archive.open(name) as member:
                if "worksheets/" in name and _span(member) > limits.MAX_SHEET_CELLS:
                    raise source.error(
                        f"a sheet may span {limits.MAX_SHEET_CELLS:,} cells. Look for a far-off cell."
                    )


def _span(sheet: IO[bytes]) -> int:
    """The parser allocates the rectangle round the filled cells, and aborts the process if it cannot."""
    width = height = 0
    while block := sheet.read(2**20):
        if cells := _FILLED_CELL.findall(block):
            height = max(height, int(cells[-1][1]))
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
    return width * height


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
