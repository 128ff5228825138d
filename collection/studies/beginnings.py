"""Openers and part-finished dialogues that the researcher supplies. They are used before any is invented."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from django.db.models import QuerySet
from pydantic import BaseModel, ConfigDict

from collection.models import Dialogue, Study, Turn
from collection.models.dialogues import TOPIC_LENGTH
from collection.models.studies import MOST_CHARACTERS, MOST_SCENARIOS, SCENARIO_LENGTH
from collection.workflow import chains, wording
from collection.workflow.locking import locked
from turnloom_core.foundation.errors import UserError

MOST_BEGINNINGS = 200_000
# Each batch holds the study's lock, so people at work wait for no more than one.
BATCH = 500


class Beginning(BaseModel):
    model_config = ConfigDict(extra="forbid")

    turns: list[str]
    topic: str = ""
    scenario: str = ""


def check_count(count: int) -> None:
    if count > MOST_BEGINNINGS:
        raise UserError(f"Upload at most {MOST_BEGINNINGS:,} beginnings at a time.")


def checked(beginnings: list[Beginning], turns: int) -> list[Beginning]:
    check_count(len(beginnings))
    # The study keeps a count for each scenario, which every answer reads.
    if len({beginning.scenario for beginning in beginnings} - {""}) > MOST_SCENARIOS:
        raise UserError(f"One upload can have at most {MOST_SCENARIOS:,} different scenarios.")
    return [_checked(number, beginning, turns) for number, beginning in enumerate(beginnings, 1)]


def _checked(number: int, beginning: Beginning, most_turns: int) -> Beginning:
    try:
        turns = [wording.tidy(turn, MOST_CHARACTERS) for turn in beginning.turns]
        if not turns or not all(turns):
            raise UserError("It is empty, or has an empty turn.")
        if len(turns) > most_turns:
            raise UserError(f"It has {len(turns)} turns, and this study's dialogues have {most_turns}.")
        return Beginning(
            turns=turns,
            topic=wording.tidy(beginning.topic, TOPIC_LENGTH),
            scenario=wording.tidy(beginning.scenario, SCENARIO_LENGTH),
        )
    except UserError as error:
        raise UserError(f"Beginning {number:,}: {error}") from None


def add_beginnings(study: Study, beginnings: list[Beginning]) -> int:
    """Add those that the study does not have yet, or none if any is faulty. Return how many were added."""
    unique: dict[tuple[int | None, ...], Beginning] = {}
    for beginning in checked(beginnings, study.turns):
        unique.setdefault(_key(study, beginning), beginning)
    # Those that were cut count too, so uploading a file again does not bring them back.
    for chain in _chains(_uploaded_turns(study)):
        unique.pop(tuple(turn.fingerprint for turn in chain), None)
    new = list(unique.values())
    for start in range(0, len(new), BATCH):
        with locked(study.pk) as fresh:
            _store(fresh, new[start : start + BATCH])
    study.refresh_from_db()
    return len(new)


def _key(study: Study, beginning: Beginning) -> tuple[int, ...]:
    return tuple(wording.fingerprint(study.pk, turn) for turn in beginning.turns)


def _store(study: Study, beginnings: Iterable[Beginning]) -> None:
    pairs = [(_waiting_dialogue(study, beginning), beginning.turns) for beginning in beginnings]
    for dialogue in Dialogue.objects.bulk_create([dialogue for dialogue, _ in pairs]):
        chains.tally(study, dialogue, +1)
    Turn.objects.bulk_create(
        chains.new_turn(study, dialogue, position, text, None)
        for dialogue, turns in pairs
        for position, text in enumerate(turns, 1)
    )


def _waiting_dialogue(study: Study, beginning: Beginning) -> Dialogue:
    return Dialogue(
        study=study,
        state=Dialogue.State.WAITING,
        length=len(beginning.turns),
        topic=beginning.topic,
        scenario=beginning.scenario,
        uploaded_topic=beginning.topic,
        uploaded_scenario=beginning.scenario,
    )


def uploaded(study: Study) -> Iterator[Beginning]:
    """As they now stand: with reviewers' corrections, and without the turns that were cut or pruned."""
    for chain in _chains(_uploaded_turns(study).filter(state=Turn.State.LIVE).select_related("dialogue")):
        dialogue = chain[0].dialogue
        yield Beginning(
            turns=[turn.shown_text for turn in chain],
            topic=dialogue.uploaded_topic,
            scenario=dialogue.uploaded_scenario,
        )


def _uploaded_turns(study: Study) -> QuerySet[Turn]:
    return Turn.objects.filter(dialogue__study=study, author=None).order_by("dialogue", "pk")


def _chains(turns: QuerySet[Turn]) -> Iterator[list[Turn]]:
    """A dialogue holds several uploads if one has replaced another that was cut."""
    openers = 0

    def number(turn: Turn) -> int:
        nonlocal openers
        openers += turn.position == 1
        return openers

    return (list(chain) for _, chain in groupby(turns.iterator(), key=number))


def remove_unused(study: Study) -> int:
    """Return how many were removed."""
    removed = 0
    while True:
        with locked(study.pk) as fresh:
            batch = fresh.dialogues.filter(state=Dialogue.State.WAITING)[:BATCH]
            if not batch:
                return removed
            for dialogue in batch:
                chains.tally(fresh, dialogue, -1)
            Dialogue.objects.filter(pk__in=[dialogue.pk for dialogue in batch]).delete()
        removed += len(batch)
