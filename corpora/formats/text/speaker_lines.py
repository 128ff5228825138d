"""Lines that start with their speaker: "Ann: Hello"."""

import re
from collections import Counter
from collections.abc import Iterator

from corpora.documents import Document, Turn
from corpora.formats.input_file import Format, InputFile

_TIME = r"(?:[\[(]?\d[\d:./, -]{3,22}(?:[AaPp][Mm])?[\])]?[ -]*)?"
_NAME = r"[\w\u0300-\u036f.'-]"
_SPEAKER = rf"([^\W\d_]{_NAME}{{0,20}}(?: {_NAME}{{1,20}}){{0,2}})(?: \([\w ,]{{1,30}}\))?"
_LINE = re.compile(rf"{_TIME}{_SPEAKER} ?:(?:\s+|(?=[A-Z]))(.*)")


def recognises(source: InputFile) -> bool:
    if not source.mostly(_LINE):
        return False
    speakers = Counter(match[1] for line in source.first_lines if (match := _LINE.match(line)))
    return len(speakers) > 1 and len(speakers) <= max(2, speakers.total() * 2 // 3)


def read(source: InputFile) -> Iterator[Document]:
    # Blank lines part dialogues, unless there is one after every turn.
    spoken = sum(bool(_LINE.match(line.strip())) for line in source.head.split("\n"))
    spaced = spoken < 1.5 * len(re.split(r"\n\s*\n", source.head.strip()))
    for block in [source.document_lines()] if spaced else source.blocks():
        turns: list[tuple[str, list[str]]] = []
        for line in filter(None, map(str.strip, block)):
            if match := _LINE.match(line):
                turns.append((match[1], [match[2]]))
            elif turns:
                turns[-1][1].append(line)
            else:
                turns.append(("", [line]))
        yield Document("", [Turn(speaker, "\n".join(lines)) for speaker, lines in turns])


FORMAT = Format("transcript", "Lines of 'Speaker: text'", "the lines between blank lines", read, recognises)
