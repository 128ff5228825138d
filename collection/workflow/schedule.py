"""When a round ends, when money has run short, and how many people there is work for."""

import math

from collection.models import Assignment, Dialogue, Item, Participant, Study, Turn
from collection.workflow import budget


def dialogues_to_start(study: Study) -> int:
    """How many may start now, leaving room in the target for uploads that wait for a later round."""
    to_invent = max(study.target - study.live_dialogues - study.count(Dialogue.State.WAITING), 0)
    return min(budget.affordable_dialogues(study), study.uploads_ready + to_invent)


def next_dialogue(study: Study, participant_id: int | None) -> Dialogue | None:
    """The dialogue to give this person, or a newcomer: the longest, or in rounds the shortest.

    It comes with `last_turn_id`. Both orders follow one index, however many dialogues are open. Every answer
    runs this under the study's lock, so it is SQL, which the ORM would take far longer to build than to run.
    """
    order = "open_slot, id DESC" if study.schedule == Study.Schedule.ROUNDS else "open_slot DESC, id"
    query = f"""
        SELECT *, (
            SELECT id FROM collection_turn
            WHERE dialogue_id = dialogue.id AND position = dialogue.length AND state = '{Turn.State.LIVE}'
        ) AS last_turn_id
        FROM collection_dialogue AS dialogue
        WHERE study_id = %s AND open_slot BETWEEN 1 AND %s AND NOT EXISTS (
            SELECT 1 FROM collection_item WHERE participant_id = %s AND dialogue_id = dialogue.id
        )
        ORDER BY {order} LIMIT 1
    """
    parameters = [study.pk, study.deepest_slot, participant_id or 0]
    return next(iter(Dialogue.objects.raw(query, parameters)), None)


def has_work(study: Study, participant: Participant | None) -> bool:
    slot = next_dialogue(study, participant.pk if participant else None)
    return slot is not None or dialogues_to_start(study) > 0


def places_wanted(study: Study) -> int:
    """How many more people could start now and find a full assignment, within the budget."""
    if study.state != Study.State.OPEN:
        return 0
    growing = study.lengths(Dialogue.State.GROWING)
    slots = sum(count for length, count in growing.items() if length < study.deepest_slot)
    unclaimed = slots + dialogues_to_start(study) - budget.items_reserved(study)
    places = max(math.ceil(unclaimed / study.items_per_assignment), 0)
    if study.reward:
        return min(places, int((study.budget - study.committed) / study.place_cost))
    return places


def advance(study: Study) -> None:
    """Move to the next round when this one is done, and pause when the money has run short."""
    if study.state != Study.State.OPEN or study.is_collected:
        return
    while study.state == Study.State.OPEN and _round_is_done(study):
        study.current_round += 1
        if study.pause_between_rounds and study.items_left:
            study.state, study.paused_by = Study.State.PAUSED, Study.Pause.ROUND
    if study.state == Study.State.OPEN and is_short_of_money(study):
        study.state, study.paused_by = Study.State.PAUSED, Study.Pause.BUDGET


def _round_is_done(study: Study) -> bool:
    if study.schedule != Study.Schedule.ROUNDS or study.current_round >= study.items_per_dialogue:
        return False
    if has_work(study, None) or not _has_work_to_come(study):
        return False
    held = Item.objects.filter(
        assignment__in=study.assignments.filter(state=Assignment.State.WORKING),
        state=Item.State.HELD,
        dialogue__isnull=False,
        position__lte=study.current_round,
    )
    return not held.exists()


def _has_work_to_come(study: Study) -> bool:
    return bool(study.items_left or budget.affordable_dialogues(study))


def is_short_of_money(study: Study) -> bool:
    stuck = not budget.affords(study, study.place_cost) or not _has_work_to_come(study)
    # Wait for people at work, who may not use all that is reserved for them.
    return stuck and not study.assignments.filter(state=Assignment.State.WORKING).exists()
