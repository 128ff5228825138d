"""The Santa Barbara corpus: start, end, a speaker where it changes, and one intonation unit a line."""

import re
from collections.abc import Iterator

from corpora.documents import Markup
from corpora.formats.input_file import Format, InputFile
from corpora.formats.speech.speakers import transcript_reader

_TIMES = re.compile(r"\d+[.,]\d+\s+\d+[.,]\d+(?:\s+|$)")
_SPEAKER = re.compile(r"([#*>@]?[A-Z][A-Z\d_/ .-]{0,30}?) ?(?::\s*|\t\s*(?=\S))")


def _lines(source: InputFile) -> Iterator[tuple[str, str]]:
    speaker = ""
    # In the distributed files every NUL stands where a "c" should: "\0ouple", "\0hurch".
    for line in map(str.strip, source.document_lines(nul="c")):
        times = _TIMES.match(line)
        if not (times or speaker):
            continue
        text = line[times.end() :] if times else line
        if match := _SPEAKER.match(text):
            speaker, text = match[1], text[match.end() :]
        # "$" starts a transcriber's comment, and ">" a speaker that is no person, such as a door.
        if text and not text.startswith("$") and not speaker.startswith(">"):
            yield speaker, text


def recognises(source: InputFile) -> bool:
    return source.mostly(_TIMES) and (source.suffix == ".trn" or bool(re.search(r"\s[A-Z]+:", source.head)))


read = transcript_reader(_lines, Markup.SANTA_BARBARA, rejoin=True)
FORMAT = Format("santa-barbara", "Santa Barbara (.trn)", "a recording", read, recognises, whole_file=True)
