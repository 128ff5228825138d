"""Parquet, as Hugging Face and our own releases write it."""

from collections.abc import Iterator
from typing import Any

from corpora.documents import Document
from corpora.formats.input_file import Format, InputFile
from corpora.formats.limits import MAX_EXPANSION, max_unpacked_bytes
from corpora.formats.records.shapes import documents_from_records


def _records(source: InputFile) -> Iterator[dict[str, Any]]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(source.path) as file:
            size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
            if size > max_unpacked_bytes(source.path.stat().st_size):
                raise source.error(f"it unpacks to more than {MAX_EXPANSION} times its size.")
            for batch in file.iter_batches(batch_size=256):
                for record in batch.to_pylist():
                    source.line += 1
                    yield record
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise source.error(f"this is not a readable Parquet file ({str(error)[:120]}).", 0) from None


def read(source: InputFile) -> Iterator[Document]:
    return documents_from_records(_records(source), source)


def recognises(source: InputFile) -> bool:
    return source.suffix == ".parquet" or (source.head.startswith("PAR1") and not source.is_text)


FORMAT = Format("parquet", "Parquet", "a row with a list of turns, or rows as in a table", read, recognises)
