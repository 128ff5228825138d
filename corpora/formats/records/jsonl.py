"""JSON Lines: a dialogue, a message or a sentence on each line."""

import json
from collections.abc import Iterator
from typing import Any

from corpora.documents import Document
from corpora.formats.input_file import Format, InputFile
from corpora.formats.records.shapes import documents_from_records


def recognises(source: InputFile) -> bool:
    """By its lines where they tell, since people give either suffix to either kind of JSON."""
    first, _, rest = source.head.strip().partition("\n")
    first = first.strip()
    if first in ("[", "{") or (first.startswith("[") and not rest):
        return False
    whole_value = first.startswith(('{"', '["', '[{"')) and first[-1] in "}]"
    return source.suffix in (".jsonl", ".ndjson") or (whole_value and rest.lstrip()[:1] == first[0])


def json_lines(source: InputFile) -> Iterator[Any]:
    for line in filter(str.strip, source.lines()):
        try:
            yield json.loads(line, strict=False)
        except ValueError as error:
            raise source.error(f"this is not valid JSON ({getattr(error, 'msg', error)}).") from None
        except RecursionError:
            raise source.error("the JSON is nested too deeply.") from None


def read(source: InputFile) -> Iterator[Document]:
    return documents_from_records(json_lines(source), source)


FORMAT = Format(
    "jsonl", "JSON Lines", "a record with a list of turns, or flat records as in a table", read, recognises
)
