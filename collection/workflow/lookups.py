"""The reads that every answer makes."""

from django.db import connection
from django.utils import timezone

from collection.models import Assignment, Dialogue, Flag, Item, Study, Turn
from turnloom_core.foundation import rows


def unanswered_item(assignment_id: int, item_id: int) -> Item | None:
    condition = "id = %s AND assignment_id = %s AND state IN ('held', 'lapsed')"
    return _with_dialogue(rows.first(Item, condition, item_id, assignment_id))


def held_item(assignment_id: int) -> Item | None:
    return _with_dialogue(rows.first(Item, "assignment_id = %s AND state = 'held'", assignment_id))


def _with_dialogue(item: Item | None) -> Item | None:
    if item and item.dialogue_id:
        item.dialogue = rows.get(Dialogue, item.dialogue_id)
    return item


def turns_before(dialogue_id: int, position: int) -> list[Turn]:
    condition = "dialogue_id = %s AND state = 'live' AND position < %s ORDER BY position"
    return rows.select(Turn, condition, dialogue_id, position) if position > 1 else []


def last_turn_id(dialogue: Dialogue) -> int | None:
    condition = "dialogue_id = %s AND state = 'live' AND position = %s"
    last = rows.first(Turn, condition, dialogue.pk, dialogue.length)
    return last.pk if last else None


def next_slot(study: Study, participant_id: int | None) -> Dialogue | None:
    """The dialogue to hand this person, or a newcomer: the deepest, or in rounds the one furthest behind.

    Both orders walk one index, however many dialogues are open.
    """
    order = "open_slot, id DESC" if study.schedule == Study.Schedule.ROUNDS else "open_slot DESC, id"
    seen = "SELECT 1 FROM collection_item WHERE participant_id = %s AND dialogue_id = t.id"
    condition = f"study_id = %s AND open_slot BETWEEN 1 AND %s AND NOT EXISTS ({seen}) ORDER BY {order}"
    return rows.first(Dialogue, condition, study.pk, study.deepest_slot, participant_id or 0)


def any_turn_like(gists: list[int]) -> bool:
    return rows.first(Turn, f"gist IN ({', '.join(['%s'] * len(gists))})", *gists) is not None


def count_flags(dialogue: Dialogue) -> int:
    """Those on its live turns."""
    live = "SELECT 1 FROM collection_turn WHERE id = t.turn_id AND state = 'live'"
    return rows.count(Flag, f"dialogue_id = %s AND EXISTS ({live})", dialogue.pk)


def overdue_assignments(study: Study) -> list[Assignment]:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return rows.select(Assignment, "study_id = %s AND state = 'working' AND expires_at < %s", study.pk, now)


def unfinished_assignment(participant_id: int) -> Assignment | None:
    return rows.first(Assignment, "participant_id = %s AND state <> 'ended'", participant_id)


def has_worked(participant_id: int) -> bool:
    return rows.count(Assignment, "participant_id = %s AND items_done > 0", participant_id) > 0


def assignments_taken(participant_id: int) -> int:
    """Those that count towards a person's limit."""
    condition = "participant_id = %s AND (items_done > 0 OR ending = 'no_work')"
    return rows.count(Assignment, condition, participant_id)
