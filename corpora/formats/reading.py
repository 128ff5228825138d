"""Reads files, folders and archives as one stream of documents."""

import codecs
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from corpora.documents import Document
from corpora.formats import release_mark
from corpora.formats.checks import LabelNormaliser, UniqueIds, storable
from corpora.formats.input_file import Format, InputFile, ReadOptions
from corpora.formats.labels import Labels, is_label_file
from corpora.formats.registry import format_named, recognise
from corpora.formats.text import plain
from corpora.formats.unpacking import UnpackedFile, Unpacker
from turnloom_core.foundation.console import OnProgress
from turnloom_core.foundation.errors import UserError

_ABOUT_THE_CORPUS = re.compile(
    r"(?i)(.*[._ -]|data|0*)(licen[cs]es?|read.?me)([._ -].*)?"
    r"|(copying|copyright|notice|citation|changelog|authors|datasheet|manifest|(sha|md)\d+sums|checksums)(\.\w+)?"
    r"|(croissant|dataset_infos?)\.json|.*\.(py|sh|pl|r|ipynb|dtd|xsd|css|js|bib|toml|ya?ml|html?|md5|sha256)"
)


@contextmanager
def read(paths: Iterable[Path | str], options: ReadOptions | None = None) -> Iterator["DocumentReader"]:
    """Archives stay unpacked in a temporary folder until the block ends."""
    with TemporaryDirectory(prefix="turnloom-import-") as scratch:
        yield DocumentReader([Path(path) for path in paths], options or ReadOptions(), Path(scratch))


class DocumentReader:
    """Iterate once for the documents. Bad input raises UserError, so keep nothing until the end."""

    def __init__(
        self, paths: list[Path], options: ReadOptions, scratch: Path, progress: OnProgress | None = None
    ) -> None:
        _check_options(options)
        self._options, self._progress = options, progress
        unpacker = Unpacker(scratch)
        found = (file for path in paths for file in unpacker.files(path))
        files = list({os.path.realpath(file.location): file for file in found}.values())
        self.passed_over = unpacker.passed_over
        self._label_files: list[InputFile] = []
        self._encodings: dict[UnpackedFile, str] = {}  # Of the text files, each found once.
        self._plan = self._recognise(files)
        if not self._plan:
            reasons = "; ".join(f"{name}: {why}" for name, why in self.passed_over[:5])
            raise UserError(f"Nothing to import. {reasons or 'There are no files'}.")
        self._labels = Labels([file.name for file, _ in self._plan], self._label_files)
        self.notes = [*self._labels.notes, *self._encoding_notes()]
        self.has_folder_topics = bool(self._labels.folder_topics)
        self.formats = dict(Counter(format.name for _, format in self._plan))
        self._shared_folder = os.path.commonpath(
            list({file.name.rpartition("/")[0] for file, _ in self._plan})
        )
        self._current = self._source(self._plan[0][0])

    @property
    def columns(self) -> list[str]:
        """The header of the table being read, or of the one whose text column was not found."""
        return self._current.columns

    def __iter__(self) -> Iterator[Document]:
        total = bytes_done = 0
        size = sum(file.path.stat().st_size for file, _ in self._plan)
        topics = LabelNormaliser()
        with closing(UniqueIds()) as ids:
            for file, format in self._plan:
                self._current = self._source(file)
                before = total
                for name, document in self._named_documents(file, format):
                    total += 1
                    if self._progress:
                        self._progress(min(size, bytes_done + self._current.characters_read), size, "Reading")
                    topic, split = self._labels.of(document, name, file.name)
                    yield Document(
                        ids.claim(name), document.turns, topic and topics(topic), split, document.markup
                    )
                self.passed_over.extend(self._current.passed_over.items())
                if total == before:
                    self.passed_over.append((file.name, "holds no text"))
                bytes_done += file.path.stat().st_size
        if not total:
            raise UserError(f"Nothing to import: {self._plan[0][0].name} holds no text.")

    def _named_documents(self, file: UnpackedFile, format: Format) -> Iterator[tuple[str, Document]]:
        """A document without an id is named after its file, the same in a folder as in an archive."""
        stem = str(PurePosixPath(file.name).relative_to(self._shared_folder).with_suffix(""))
        documents = (storable(document, self._current) for document in format.read(self._current))
        for number, document in enumerate((document for document in documents if document.turns), 1):
            yield document.id or (stem if format.whole_file and number == 1 else f"{stem}:{number}"), document

    def _source(self, file: UnpackedFile) -> InputFile:
        source = InputFile(file.path, file.name, self._options)
        if file in self._encodings:
            source.encoding = self._encodings[file]
        return source

    def _recognise(self, files: list[UnpackedFile]) -> list[tuple[UnpackedFile, Format]]:
        formats_found = [(file, self._format_of(file, alone=len(files) == 1)) for file in files]
        side_files: dict[Path, set[str]] = defaultdict(set)
        for file, format_or_reason in formats_found:
            if isinstance(format_or_reason, Format) and format_or_reason.side_files:
                side_files[file.path.parent].update(format_or_reason.side_files)
        plan = []
        for file, format_or_reason in formats_found:
            patterns = side_files.get(file.path.parent, ()) if len(files) > 1 else ()
            if any(fnmatch(file.path.name.lower(), pattern) for pattern in patterns):
                self.passed_over.append((file.name, "side file"))
            elif isinstance(format_or_reason, str):
                self.passed_over.append((file.name, format_or_reason))
            else:
                plan.append((file, format_or_reason))
        return plan if self._options.format else plain.use_majority_format(plan)

    def _format_of(self, file: UnpackedFile, alone: bool) -> Format | str:
        """The file's format, or why it is passed over."""
        source = self._source(file)
        if not alone and _ABOUT_THE_CORPUS.fullmatch(PurePosixPath(file.name).name):
            release_mark.refuse_newer(source)
            return "licence, readme or the like"
        if not alone and is_label_file(source):
            self._label_files.append(source)
            return "side file"
        if source.is_text and not any(map(str.isalpha, source.head)):
            return "holds no words"
        if (format := recognise(source)) is None:
            return "neither text nor a known format (save it as UTF-8 text, CSV or XLSX)"
        if source.is_text:
            self._encodings[file] = source.encoding
        return format

    def _encoding_notes(self) -> Iterator[str]:
        """Unicode is known for sure, but an older encoding is a guess."""
        guessed = defaultdict(list)
        for file, encoding in self._encodings.items():
            if encoding != self._options.encoding and not encoding.startswith("utf"):
                guessed[encoding].append(file.name)
        for encoding, (first, *others) in guessed.items():
            files = f"{first} and {len(others):,} more" if others else first
            yield f"Read {files} as {encoding}. If accents look wrong, name the encoding (--encoding)."


def _check_options(options: ReadOptions) -> None:
    if options.format:
        format_named(options.format)
    try:
        "".encode(codecs.lookup(options.encoding or "utf-8").name)
    except (LookupError, ValueError):
        raise UserError(f"Unknown encoding {options.encoding!r}. Try utf-8, cp1252 or shift_jis.") from None
