"""MICASE and other TEI transcripts, where a listener's <U> may lie inside the speaker's."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from corpora.documents import Document, Markup, Turn
from corpora.formats.input_file import Format, InputFile

_NOT_SPOKEN = {"event", "vocal", "kinesic", "incident", "note", "desc", "teiheader"}


class _Turns:
    """A parser target, which meets the text in reading order however deeply it is nested."""

    def __init__(self) -> None:
        self.turns: list[tuple[str, list[str]]] = []
        self._open: list[list[str] | None] = [None]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition("}")[2].lower()
        if re.fullmatch(r"u\d?", name):
            self.turns.append((attributes.get("WHO", attributes.get("who", "")).lstrip("#"), []))
            self._open.append(self.turns[-1][1])
        else:
            self._open.append(None if name in _NOT_SPOKEN else self._open[-1])

    def end(self, tag: str) -> None:
        self._open.pop()
        self.data(" ")

    def data(self, text: str) -> None:
        if (pieces := self._open[-1]) is not None:
            pieces.append(text)


def read(source: InputFile) -> Iterator[Document]:
    target = _Turns()
    text = "\n".join(source.document_lines())
    skipped = text[: len(text) - len(text.lstrip())].count("\n")
    try:
        parser = ElementTree.XMLParser(target=target)
        parser.feed(text.lstrip())
        parser.close()
    except ElementTree.ParseError as error:
        cause = f"this is not valid XML ({ErrorString(error.code)})."
        raise source.error(cause, error.position[0] + skipped) from None
    turns = [Turn(speaker, " ".join("".join(pieces).split())) for speaker, pieces in target.turns]
    yield Document("", turns, markup=Markup.SPEECH)


def recognises(source: InputFile) -> bool:
    return source.head.lstrip().startswith("<") and "<tei" in source.head[:2000].lower()


FORMAT = Format("micase", "MICASE and TEI transcripts", "a file", read, recognises, whole_file=True)
