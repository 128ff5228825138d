"""DailyDialog: a dialogue a line, with its topic's number on the same line of a second file."""

import re
from collections.abc import Iterator
from itertools import repeat

from corpora.documents import Document, alternating_turns
from corpora.formats.input_file import Format, InputFile

_TOPICS = (
    *("Ordinary life", "School life", "Culture and education", "Attitude and emotion", "Relationship"),
    *("Tourism", "Health", "Work", "Politics", "Finance"),
)
_END_OF_TURN = re.compile("__eou__", re.IGNORECASE)


def _topics(file: InputFile) -> Iterator[str]:
    names = {str(number): name for number, name in enumerate(_TOPICS, 1)}
    return (names.get(line, line) for line in map(str.strip, file.lines()) if line)


def read(source: InputFile) -> Iterator[Document]:
    side_file = source.sibling("dialogues_topic.txt")
    topics = _topics(side_file) if side_file else repeat("")
    for line in filter(str.strip, source.lines()):
        topic = next(topics, None)
        if topic is None:
            raise source.error("dialogues_topic.txt has no line for this dialogue.")
        yield Document("", alternating_turns([text.strip() for text in _END_OF_TURN.split(line)]), topic)
    if side_file and next(topics, None):
        raise side_file.error(f"there are more topics than {source.name} has dialogues.")


FORMAT = Format(
    "dailydialog",
    "DailyDialog",
    "a line",
    read,
    lambda source: "__eou__" in source.head[:4000].lower(),
    side_files=("dialogues_topic*", "dialogues_act*", "dialogues_emotion*"),
)
