"""Callhome transcripts: start, end, speaker and text on each line."""

import re
from collections.abc import Iterator

from corpora.documents import Markup
from corpora.formats.input_file import Format, InputFile
from corpora.formats.speech.speakers import transcript_reader

_LINE = re.compile(r"\s*\d+[.,]\d+\s+\d+[.,]\d+\s+([AB]\d?):\s*(.*)")


def _lines(source: InputFile) -> Iterator[tuple[str, str]]:
    speaker = ""
    for line in filter(None, map(str.strip, source.document_lines())):
        if match := _LINE.match(line):
            speaker = match[1]
            yield speaker, match[2]
        elif speaker and not line.startswith("#"):
            yield speaker, line


read = transcript_reader(_lines, Markup.CALLHOME, rejoin=True)
FORMAT = Format("callhome", "Callhome", "a call", read, lambda source: source.mostly(_LINE), whole_file=True)
