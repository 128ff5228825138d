"""The Switchboard Dialog Act corpus: a CSV for each call, whose rows may stop in mid-sentence."""

from collections.abc import Iterator
from itertools import groupby

from corpora.documents import Document, Markup, Turn
from corpora.formats.input_file import Format, InputFile
from corpora.formats.tables.cells import Row, header_and_rows
from corpora.formats.tables.columns import find_column

_COLUMNS = ("conversationno", "acttag", "caller", "text")


def _is_header(row: Row) -> bool:
    return all(find_column(row, [name]) is not None for name in _COLUMNS)


def recognises(source: InputFile) -> bool:
    return "caller" in source.head[:2000].lower() and header_and_rows(source, _is_header) is not None


def _turns(rows: Iterator[Row], source: InputFile) -> list[Turn]:
    """A row tagged "+", or one that closes a repair, goes on from its speaker's earlier row."""
    turns: list[tuple[str, list[str]]] = []
    latest: dict[str, list[str]] = {}
    start = source.characters_read
    for _, tag, caller, text in rows:
        source.check_length((source.characters_read - start) // 20)  # Rows are mostly parse trees.
        continues = tag.startswith("+") or text.count("]") > text.count("[")
        if caller in latest and (continues or turns[-1][0] == caller):
            latest[caller].append(text)
        else:
            latest[caller] = [text]
            turns.append((caller, latest[caller]))
    return [Turn(caller, "\n".join(lines)) for caller, lines in turns]


def read(source: InputFile) -> Iterator[Document]:
    table = header_and_rows(source, _is_header)
    if table is None:
        raise source.error("there is no header with conversation_no, act_tag, caller and text.", 0)
    header, rows = table
    places = [find_column(header, [name]) or 0 for name in _COLUMNS]
    for call, group in groupby(([row[place] for place in places] for row in rows), key=lambda row: row[0]):
        yield Document(call, _turns(group, source), markup=Markup.SWITCHBOARD)


FORMAT = Format("switchboard", "Switchboard (SwDA)", "a call", read, recognises)
