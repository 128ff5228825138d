"""A ConvoKit folder. A reply tree is read depth first, so that a reply follows what it answers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from corpora.documents import Document, Markup, Turn
from corpora.formats.grouping import grouped
from corpora.formats.input_file import Format, InputFile
from corpora.formats.records.json_file import json_members
from corpora.formats.records.jsonl import json_lines
from corpora.formats.tables.columns import SPLIT_NAMES, parse_markup

_Post = tuple[str, str, str, str, str]  # Its id, its parent's id, speaker, author and text.


def _meta(record: Any) -> dict[str, Any]:
    meta = record.get("meta", record) if isinstance(record, dict) else None
    return meta if isinstance(meta, dict) else {}


def _posts(source: InputFile) -> Iterator[tuple[str, _Post]]:
    for record in json_lines(source):
        if not isinstance(record, dict) or not {"id", "text"} <= record.keys():
            raise source.error("an utterance needs an id and a text.")
        # ConvoKit has renamed these three over the years.
        conversation = record.get("conversation_id") or record.get("root") or record["id"]
        parent = record.get("reply-to") or record.get("reply_to")
        account = str(record.get("speaker") or record.get("user") or "")
        meta = _meta(record)
        speaker, author = meta.get("speaker", account), meta.get("author", account)
        post = (str(record["id"]), str(parent), str(speaker), str(author or ""), str(record["text"] or ""))
        yield str(conversation), post


def _depth_first(posts: list[_Post]) -> list[_Post]:
    replies = defaultdict(list)
    seen = set()
    known = {post[0] for post in posts}
    for place, post in enumerate(posts):
        replies[post[1] if post[1] in known else None].append(place)
    # Every post is queued behind the roots, so that a cycle of replies loses nothing.
    ordered, waiting = [], [*reversed(range(len(posts))), *reversed(replies.pop(None, []))]
    while waiting:
        if (place := waiting.pop()) not in seen:
            seen.add(place)
            ordered.append(posts[place])
            waiting += reversed(replies.pop(posts[place][0], []))
    return ordered


def _labels(source: InputFile) -> Iterator[tuple[str, list[str | None]]]:
    if file := source.sibling("conversations.json"):
        for name, record in json_members(file):
            meta = _meta(record)
            markup = parse_markup(str(meta.get("markup") or Markup.POST), file)
            topic = meta.get("topic") or meta.get("subreddit") or ""
            split = SPLIT_NAMES.get(str(meta.get("split")).lower())
            yield name, [str(topic), split, markup.value]  # A list, which tells it from a post.


def read(source: InputFile) -> Iterator[Document]:
    for name, rows in grouped(chain(_posts(source), _labels(source)), source):
        posts = [row for row in rows if isinstance(row, tuple)]
        topic, split, markup = rows[-1] if len(posts) < len(rows) else (None, None, Markup.POST)
        turns = [Turn(speaker, text, author) for _, _, speaker, author, text in _depth_first(posts)]
        yield Document(name, turns, topic, split, Markup(markup))


def recognises(source: InputFile) -> bool:
    first = source.head.lstrip().partition("\n")[0]
    named = source.name.lower().endswith("utterances.jsonl") and source.sibling("index.json") is not None
    return named or (first.startswith("{") and '"reply-to"' in first and '"text"' in first)


FORMAT = Format(
    "convokit",
    "ConvoKit",
    "a conversation",
    read,
    recognises,
    side_files=("conversations.json", "corpus.json", "index.json", "speakers.json", "users.json", "info.*"),
)
