"""Cornell's movie lines. A conversation is a run of consecutive line numbers between two characters."""

import re
from collections.abc import Iterator

from corpora.documents import Document, Markup, Turn
from corpora.formats.grouping import grouped
from corpora.formats.input_file import Format, InputFile

_SEPARATOR = "+++$+++"
_LINE = re.compile(r"[Ll]\d{1,12}\s*\+\+\+\$\+\+\+")


def _lines(source: InputFile) -> Iterator[tuple[str, tuple[int, str, str, str]]]:
    for line in filter(None, map(str.strip, source.lines())):
        fields = [field.strip() for field in line.split(_SEPARATOR, 4)]
        if len(fields) < 5 or not _LINE.match(line):
            raise source.error(
                f"expected a line id, character id, film, name and text, parted by {_SEPARATOR}."
            )
        number, character, film, name, text = fields
        yield film, (int(number[1:]), character, name, text)


def read(source: InputFile) -> Iterator[Document]:
    for film, lines in grouped(_lines(source), source):
        turns: list[Turn] = []
        first = previous = -2
        for number, character, name, text in sorted(lines):
            if number != previous + 1 or len({character, *(turn.author for turn in turns[-2:])}) > 2:
                yield Document(f"{film}-L{first}", turns, markup=Markup.SCRIPT)
                turns, first = [], number
            turns.append(Turn(name, text, character))
            previous = number
        yield Document(f"{film}-L{first}", turns, markup=Markup.SCRIPT)


FORMAT = Format(
    "cornell",
    "Cornell movie lines",
    "a conversation",
    read,
    lambda source: source.mostly(_LINE),
    side_files=("movie_conversations*", "movie_*_metadata*", "raw_script_urls*"),
)
