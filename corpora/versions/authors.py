"""Who wrote in each version of a study's corpus. The record outlasts the version's files."""

from collections.abc import Iterable, Iterator

import numpy as np

from corpora.documents import Document
from corpora.models import Authorship, CorpusVersion
from corpora.storage.recovery import TolerantReader
from corpora.storage.splits import hash64, hashes64


class AuthorCollector:
    """Gathers the authors of documents as they stream past."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def collect(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self._names.update(turn.author for turn in document.turns if turn.author)
            yield document

    def store(self, version: CorpusVersion) -> Authorship:
        keys = hashes64(sorted(self._names)).tobytes()
        return Authorship.objects.get_or_create(version=version, defaults={"keys": keys})[0]


def wrote_in(version: CorpusVersion, author: str) -> bool | None:
    """None if that was never recorded, and the version can no longer be read whole."""
    record = Authorship.objects.filter(version=version).first()
    if record is None and version.folder:
        authors = AuthorCollector()
        read = authors.collect(document for _, document in TolerantReader(version).documents())
        if sum(1 for _ in read) == version.documents:
            record = authors.store(version)
    return (
        None if record is None else bool(np.uint64(hash64(author)) in np.frombuffer(record.keys, np.uint64))
    )
