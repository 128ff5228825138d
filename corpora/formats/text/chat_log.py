"""Saved chats in which a time starts each message, as WhatsApp and Zoom write them."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from corpora.documents import Document, Turn
from corpora.formats.input_file import Format, InputFile

_DATE = r"\d{1,4}[./-]\d\d?[./-]\d{1,4}"
_CLOCK = r"\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_DATED = rf"\[?({_DATE}),?\s{_CLOCK}(?:\]|\s[-–]|(?=\sFrom ))"
# Without a date, only Zoom's "From" or tab tells a message from a timed line of a transcript.
_START = re.compile(rf"\u200e?(?:{_DATED}|{_CLOCK}(?=\s+From |\t))\s+(.*)")
_MESSAGE = re.compile(r"(?:From\s+([^:]{1,80}?)(?:\s+[Tt]o\s[^:]{1,80})?|([^:]{1,80})):(?:\s+|$)(.*)")
# What the app wrote. On an iPhone it starts with an invisible mark, in every language.
_NOTICE = re.compile(
    r"^\u200e.*|<[^<>]{1,60}>$|^.{1,200}(?: \(file attached\)|\u200e\w+ omitted)$"
    r"|^(?:null|This message was deleted|You deleted this message|Missed (?:voice|video) call)\.?$"
)


class _Message(NamedTuple):
    day: str
    speaker: str
    lines: list[str]


def _messages(source: InputFile) -> Iterator[_Message]:
    current, day_start = None, 0
    for line in filter(None, map(str.strip, source.lines())):
        start = _START.match(line)
        if start and current and current.day and not start[1]:
            start = None  # In a dated chat, someone typed this time.
        if start and (message := _MESSAGE.match(start[2])):
            day = start[1] or ""
            if current:
                day_start = day_start if day == current.day else source.characters_read
                yield current
            current = _Message(day, (message[1] or message[2]).strip("~\u202a\u202c\u202f "), [message[3]])
        elif current and not start:
            current.lines.append(line)
        else:
            source.skip("some lines", "they name no sender (notices of who joined, or a title)")
        source.check_length(source.characters_read - day_start)
    if current:
        yield current


def _turn(message: _Message) -> Turn:
    return Turn(message.speaker, "\n".join(_NOTICE.sub("", line) for line in message.lines).strip())


def read(source: InputFile) -> Iterator[Document]:
    for _, messages in groupby(_messages(source), key=lambda message: message.day):
        yield Document("", list(map(_turn, messages)))


def recognises(source: InputFile) -> bool:
    """Needs two timed messages, since a sentence list may hold one. Most lines may be untimed."""
    if not any(map(_START.match, source.first_lines[:3])):
        return False
    starts = filter(None, (_START.match(line.strip()) for line in source.head.split("\n")))
    named = [bool(_MESSAGE.match(start[2])) for start in starts]
    return len(named) >= min(2, len(source.first_lines)) and 3 * sum(named) > len(named)


FORMAT = Format("chat-log", "A saved WhatsApp or Zoom chat", "a day's messages", read, recognises)
