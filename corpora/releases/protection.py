"""What is done to a document's labels, unless someone says otherwise, before it leaves the site."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from corpora.documents import Document, Turn
from corpora.personal_details import find_details
from corpora.versions.splits import Keys, Placement, key_of, keys_of
from turnloom_core.accounts.pseudonyms import pseudonymiser

# A pseudonym stays as it is, so that an export imported again exports the same.
_PSEUDONYM = re.compile(r"p-[0-9a-f]{16}")
_EXPORTED_ID = re.compile(r"d-[0-9a-f]{16}")
_ROLE = re.compile(r"[A-Z]?")  # Readers give these to speakers whom the file does not name.


class Pseudonyms:
    """Names that are keyed to the site, and so the same in all its releases."""

    def __init__(self) -> None:
        self._keyed = lru_cache(4096)(pseudonymiser())

    def person(self, name: str) -> str:
        return name if _PSEUDONYM.fullmatch(name) else self._keyed(name.casefold())

    def document(self, name: str) -> str:
        return name if _EXPORTED_ID.fullmatch(name) else self.document_by_key(key_of(name))

    def document_by_key(self, key: int) -> str:
        """From the hash of the id, which is all that a version's index holds."""
        return "d-" + self._keyed(f"document {key}").removeprefix("p-")


def exported_id(name: str) -> str:
    """What a default export calls a document whose id came from a file."""
    return Pseudonyms().document(name)


def exported_copies(placement: Placement) -> Keys:
    """What `placement.copies` would hold once the documents were exported and imported again."""
    ids = keys_of(map(Pseudonyms().document_by_key, placement.ids.tolist()))
    return placement._replace(ids=ids).copies


def label_protector(*, masked: bool, pseudonymous: bool, own_ids: bool) -> Callable[[Document], Document]:
    """`own_ids` says that the site made the documents' ids, so that they name nobody."""
    names = Pseudonyms()

    def without_details(label: str) -> str:
        """Masking would make two labels alike."""
        return names.person(label) if find_details(label) else label

    def without_people(turn: Turn) -> Turn:
        is_role = _ROLE.fullmatch(turn.speaker) and turn.speaker != turn.author
        speaker = turn.speaker if is_role else names.person(turn.speaker)
        return Turn(speaker, turn.text, turn.author and names.person(turn.author), turn.clean)

    def protect(document: Document) -> Document:
        name, topic, turns = document.id, document.topic, document.turns
        if pseudonymous:
            # A topic can be the name of a folder that holds one person's files.
            if topic and topic.casefold() in _people_in(document):
                topic = names.person(topic)
            name, turns = (
                name if own_ids else names.document(name),
                list(map(without_people, turns)),
            )
        elif masked:
            name = without_details(name)
        if topic and (masked or pseudonymous):
            topic = without_details(topic)
        return replace(document, id=name, topic=topic, turns=turns)

    return protect


def _people_in(document: Document) -> set[str]:
    labels = {label for turn in document.turns for label in (turn.speaker, turn.author) if label}
    return {label.casefold() for label in labels if not _ROLE.fullmatch(label)}
