"""SRT and WebVTT, from films, video sites and meetings. A sentence may run over cues, so they are joined.

Only the words are wanted. The subtitle libraries also want well-formed times, which Teams does not write,
and they drop such cues without a word.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

from corpora.documents import Markup
from corpora.formats.input_file import Format, InputFile
from corpora.formats.speech.speakers import transcript_reader

_TIMES = re.compile(r"(?:\d+:)?\d+:\d+[.,]\d+[ \t]*[-–—]+>")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]{1,80})>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_NAME_FIRST = re.compile(r"([^:.?!]{1,60}): (.*)")


def _cues(source: InputFile) -> list[list[str]]:
    """The lines of text under each pair of times."""
    cues: list[list[str]] = []
    for block in source.blocks():
        source.check_length(source.characters_read)
        lines = [line.strip() for line in block]
        if _NOT_A_CUE.match(lines[0]) and not any(map(_TIMES.match, lines)):
            continue
        if lines == [str(len(cues) + 1)]:  # A cue's number, in a file that is double-spaced.
            continue
        for place, (line, following) in enumerate(zip_longest(lines, lines[1:], fillvalue="")):
            names_next_cue = _TIMES.match(following) and (place == 0 or line.isdecimal())
            if _TIMES.match(line):
                cues.append([])
            elif cues and not names_next_cue:
                cues[-1].append(line)
    return [cue for cue in cues if cue]


def _with_voices(cues: list[list[str]]) -> list[list[str]]:
    """Zoom starts each cue with "Name: ", where WebVTT has a tag."""
    names = [_NAME_FIRST.match(cue[0]) for cue in cues]
    if 2 * sum(map(bool, names)) <= len(cues):
        return cues
    return [
        [f"<v {name[1]}>{name[2]}", *cue[1:]] if name else cue for name, cue in zip(names, cues, strict=True)
    ]


def _lines(source: InputFile) -> Iterator[tuple[str, str]]:
    cues = _with_voices(_cues(source))
    shown: list[tuple[str, str]] = []
    rolling = any("<c>" in line for cue in cues for line in cue)
    for cue in cues:
        speaker, lines = "", []
        for line in cue:
            speaker = voice[1] if (voice := _VOICE.search(line)) else speaker
            if text := _TAG.sub("", line).strip():
                lines.append((speaker, text))
        # Rolling captions repeat the last line of the cue before. YouTube's also show it alone.
        repeats = shown[-1:] == lines[:1] and (len(lines) > 1 or rolling)
        yield from lines[repeats:]
        shown = lines


def recognises(source: InputFile) -> bool:
    if source.suffix in (".srt", ".vtt") or source.head.startswith("WEBVTT"):
        return True
    cues = sum(bool(_TIMES.match(line)) for line in source.first_lines)
    return cues > 1 and 10 * cues >= len(source.first_lines)


read = transcript_reader(_lines, Markup.SCRIPT)
FORMAT = Format("subtitles", "Subtitles (SRT, WebVTT)", "a file", read, recognises, whole_file=True)
