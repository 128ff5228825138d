"""Which situation a dialogue is set in, and the topic that follows from it."""

import re

from collection.models import Study
from collection.models.dialogues import TOPIC_LENGTH


def topic_of(scenario: str) -> str:
    """The part before a colon, unless the colon is in a time."""
    return re.split(r":(?!\d)", scenario)[0].strip()[:TOPIC_LENGTH]


def least_used(study: Study, topic: str = "") -> str:
    """Of the study's scenarios, or of those on this topic. Empty if there is none."""
    fitting = (name for name in study.scenarios if not topic or topic_of(name).casefold() == topic.casefold())
    return min(fitting, key=lambda name: study.scenario_counts[name], default="")
