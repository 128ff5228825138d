"""Checks and normalises every document, whichever reader made it."""

import hashlib
import re
import unicodedata

from corpora.documents import Document, Markup, Turn
from corpora.formats.grouping import temporary_database
from corpora.formats.input_file import InputFile
from corpora.formats.limits import MAX_LABEL_CHARACTERS, MAX_UTTERANCE_CHARACTERS

# JSON can spell these, but UTF-8 cannot hold half a surrogate pair, nor PostgreSQL a NUL.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(document: Document, source: InputFile) -> Document:
    """The document without its blank turns, or a refusal if it is past a limit."""
    speakers = LabelNormaliser()
    turns = [
        Turn(speakers(_label(turn.speaker, source)), text, _label(turn.author, source) or None)
        for turn in document.turns
        if (text := _UNSTORABLE.sub("", turn.text)).strip()
    ]
    lengths = [len(turn.text) for turn in turns]
    source.check_length(sum(lengths))
    if document.markup is Markup.TYPED and max(lengths, default=0) > MAX_UTTERANCE_CHARACTERS:
        raise source.error(
            f"an utterance may hold {MAX_UTTERANCE_CHARACTERS:,} characters at most. "
            "Look for an unclosed quote, or import running text with the format 'prose'."
        )
    topic = _label(document.topic, source) or None
    return Document(_label(document.id, source), turns, topic, document.split, document.markup)


def _label(label: str | None, source: InputFile) -> str:
    if not label:
        return ""
    if len(label) > MAX_LABEL_CHARACTERS:
        raise source.error(
            f"an id, speaker or topic may hold {MAX_LABEL_CHARACTERS} characters at most: {label[:40]!r}..."
        )
    return " ".join(unicodedata.normalize("NFKC", _UNSTORABLE.sub("", label)).split())


class LabelNormaliser:
    """Takes "Ann", "ANN" and "Ann." for one label, spelt as it first was."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __call__(self, label: str) -> str:
        return label and self._first.setdefault(label.casefold().rstrip("."), label)


class UniqueIds:
    """Gives a repeated id a suffix. A corpus may have millions, so they are kept on disk."""

    def __init__(self) -> None:
        self._database = temporary_database("ids (id TEXT PRIMARY KEY, uses INTEGER DEFAULT 1) WITHOUT ROWID")

    def claim(self, name: str) -> str:
        if len(name) > MAX_LABEL_CHARACTERS:  # A long path.
            name = f"{hashlib.sha256(name.encode()).hexdigest()[:12]}/{name[-100:]}"
        (uses,) = self._database.execute(
            "INSERT INTO ids (id) VALUES (?) ON CONFLICT DO UPDATE SET uses = uses + 1 RETURNING uses", [name]
        ).fetchone()
        return name if uses == 1 else self.claim(f"{name}~{uses}")

    def close(self) -> None:
        self._database.close()
