"""Transcripts that head each turn with a line of speaker and time, as Otter, Rev, Teams and Zoom do."""

import re
from collections.abc import Iterator

from corpora.documents import Markup
from corpora.formats.input_file import Format, InputFile
from corpora.formats.speech.speakers import transcript_reader

_TIME = r"\d{1,2}:\d\d(?::\d\d)?"
# "Ann Lee  0:03", "Ann Lee (00:03):" and "[Ann Lee] 10:01:02".
_HEADING = re.compile(rf"\[?([^\W\d_][^\[\]:?!]{{0,59}}?)(?:\] |\s\s+|\t| \((?={_TIME}\))){_TIME}\)?:?")


def _lines(source: InputFile) -> Iterator[tuple[str, str]]:
    speaker = ""
    for line in filter(None, map(str.strip, source.document_lines())):
        if heading := _HEADING.fullmatch(line):
            speaker = heading[1]
        elif not speaker:
            source.skip("the start", "taken for a title")
        elif not line.startswith("Transcribed by https://"):
            yield speaker, line


def recognises(source: InputFile) -> bool:
    names = [found[1] for line in source.first_lines if ":" in line and (found := _HEADING.fullmatch(line))]
    # "Lunch is at  12:15" is a sentence. A name that ends in small letters must come again.
    headings = sum(not name.split()[-1].islower() or names.count(name) > 1 for name in names)
    return headings > 1 and len(source.first_lines) / 5 <= headings <= (len(source.first_lines) + 1) / 2


read = transcript_reader(_lines, Markup.SPEECH)
FORMAT = Format("meeting", "Meeting and interview transcripts", "a file", read, recognises, whole_file=True)
