"""From the ids that a person typed to the documents that they mean. An id may be a line number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpora.documents import Document
from corpora.erasure.copies import Found, descendants_of, mark_documents, search
from corpora.erasure.marks import Marks
from corpora.models import Corpus, CorpusVersion
from corpora.releases.protection import exported_id
from corpora.versions.salvage import Salvage
from corpora.versions.splits import copy_keys, keys_of
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError


class Chosen(NamedTuple):
    places: Found
    documents: list[tuple[CorpusVersion, Document]]
    missing: list[str]

    @property
    def digest(self) -> str:
        """Changes if the ids come to mean other text."""
        return " ".join(sorted(f"{key:x}" for key in copy_keys([each for _, each in self.documents])))


def choose(corpus: Corpus, ids: Sequence[str], version: CorpusVersion | None = None) -> Chosen:
    """The documents with these ids in `version`, or else in the newest version that has each.

    An id that was erased is not looked for in earlier versions, where it may belong to other text.
    """
    versions = corpus.stored_versions.order_by("-number")
    erased = {name for names in corpus.erasures.values_list("document_ids", flat=True) for name in names}
    wanted, places, documents = set(ids), {}, []
    missing = set(wanted)
    for each in versions.filter(pk=version.pk) if version else versions:
        if wanted and (found := _named_in(Salvage(each), wanted)):
            places[each] = {number for number, _ in found.values()}
            documents += [(each, document) for _, document in found.values()]
            missing -= set(found)
        wanted = missing - erased
    return Chosen(places, documents, [name for name in ids if name in missing])


def _named_in(files: Salvage, ids: set[str]) -> dict[str, tuple[int, Document]]:
    numbers = set(np.flatnonzero(np.isin(files.placement.ids, keys_of(ids))).tolist())
    found = {document.id: (number, document) for number, document in files.documents(numbers)}
    # Someone who asks for an erasure may know only the id that a release gave the document.
    if exported := {name for name in ids - set(found) if exported_id(name) == name}:
        renamed = ((exported_id(document.id), number, document) for number, document in files.documents())
        found |= {name: (number, document) for name, number, document in renamed if name in exported}
    return found


def check_erasable(
    corpus: Corpus, ids: Sequence[str], actor: User | None = None, version: CorpusVersion | None = None
) -> Chosen:
    """For ids that a person typed: neither a slip nor text that would come back may pass for an erasure."""
    if version and version.revoked_at:
        raise UserError(f"{version} has been {version.fate}. Look for the text in the current version.")
    chosen, marks = choose(corpus, ids, version), Marks()
    if chosen.missing:
        raise UserError(f"{version or corpus} has no document {chosen.missing[0]!r}. Nothing was erased.")
    for each, numbers in chosen.places.items():
        mark_documents(marks, Salvage(each), numbers)
    for _, document in chosen.documents:
        marks.add_lines(document, lambda line: True)
    holders = [*chosen.places, *search(CorpusVersion.objects.filter(revoked_at=None), marks)]
    if any(each.facts.is_from_study and each == each.corpus.current for each in holders):
        raise UserError(
            "Its study would put this dialogue back. Reject it there first, and erase it once the study's "
            "corpus has a version without it. A participant's withdrawal needs neither step."
        )
    others = {each.corpus for each in holders} - descendants_of(corpus)
    if actor and not all(other.is_managed_by(actor) for other in others):
        raise UserError(
            "Someone else's corpus holds the same document, and would lose it and its models too. "
            "Ask an admin to erase it."
        )
    return chosen
