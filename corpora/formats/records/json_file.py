"""One JSON value, parsed as a stream: a list of records, records under a key, or records by id."""

import re
from collections.abc import Iterator
from typing import Any

from corpora.documents import Document
from corpora.formats.input_file import Format, InputFile
from corpora.formats.limits import MAX_JSON_DEPTH
from corpora.formats.records.shapes import documents_from_records, turn_list
from corpora.formats.tables.columns import SPLIT_NAMES, TURN_LIST, plain_name

_START = re.compile(r'\s*(\[\s*)*(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])')
_RECORD_LISTS = {"data", "dialogues", "dialogs", "conversations", "documents", "records", "items", "rows"}

Event = tuple[str, Any]


def _events(source: InputFile) -> Iterator[Event]:
    """Fed a line at a time, so that a fault has a line."""
    import ijson

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, use_float=True)
    quiet_since = 0
    try:
        for piece in source.pieces(2**16):
            if piece:
                parser.send(piece.encode())
            quiet_since = source.characters_read if events else quiet_since
            source.check_length(source.characters_read - quiet_since, "string")
            yield from events
            events.clear()
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0].rpartition("error: ")[2].rstrip(".")[:80]
        raise source.error(f"this is not valid JSON ({cause}).") from None
    yield from events


def _value(event: Event, events: Iterator[Event], source: InputFile, depth: int = 0, start: int = 0) -> Any:
    kind, scalar = event
    if kind not in ("start_array", "start_map"):
        return scalar
    if depth > MAX_JSON_DEPTH:
        raise source.error(f"JSON may be nested {MAX_JSON_DEPTH} deep at most.")
    start = start or source.characters_read
    if kind == "start_map":
        return {key: _value(next(events), events, source, depth + 1, start) for key in _keys(events)}
    return list(_items(events, source, depth + 1, start))


def _keys(events: Iterator[Event]) -> Iterator[str]:
    while (event := next(events))[0] != "end_map":
        yield event[1]


def _items(events: Iterator[Event], source: InputFile, depth: int = 0, start: int = 0) -> Iterator[Any]:
    while (event := next(events))[0] != "end_array":
        if start:
            source.check_length(source.characters_read - start, "record")
        yield _value(event, events, source, depth, start)


def json_members(source: InputFile) -> Iterator[tuple[str, Any]]:
    """The keys and values of a file that is one object."""
    events = _events(source)
    if next(events)[0] != "start_map":
        raise source.error("expected a JSON object.")
    return ((key, _value(next(events), events, source)) for key in _keys(events))


def _labelled(record: Any, **labels: str) -> Any:
    if isinstance(record, dict):
        return labels | record
    return {**labels, "turns" if isinstance(record, list) else "text": record}


def _object_records(events: Iterator[Event], source: InputFile) -> Iterator[Any]:
    rest, nested, found = {}, [], False
    for key in _keys(events):
        event, name = next(events), plain_name(key)
        if event[0] == "start_array" and (name in _RECORD_LISTS or name in SPLIT_NAMES):
            labels = {"split": name} if name in SPLIT_NAMES else {}
            yield from (_labelled(record, **labels) for record in _items(events, source))
            found = True
            continue
        value = _value(event, events, source)
        # In a file that is itself one dialogue, a list may be its tags; ids have digits.
        is_id = isinstance(value, dict) or any(map(str.isdigit, key))
        if is_id and name not in TURN_LIST and turn_list(value) is not None:
            yield _labelled(value, id=key)
            found = True
            continue
        if value and isinstance(value, list | dict):
            nested.append(key)
        if not found:
            rest[key] = value
    if found and nested:
        source.skip(f"under {', '.join(nested)[:200]}", "not known to hold documents")
    elif rest and not found:
        yield rest


def _records(source: InputFile) -> Iterator[Any]:
    events = _events(source)
    for kind, _ in events:
        if kind == "start_array":
            yield from _items(events, source)
        elif kind == "start_map":
            yield from _object_records(events, source)


def read(source: InputFile) -> Iterator[Document]:
    return documents_from_records(_records(source), source)


def recognises(source: InputFile) -> bool:
    return source.suffix in (".json", ".jsonl") or bool(_START.match(source.head, 0, 2000))


FORMAT = Format(
    "json", "JSON", "a record with a list of turns, or flat records as in a table", read, recognises
)
