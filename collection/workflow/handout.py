"""Leasing the next item to someone who is at work."""

import random
from typing import Any

from collection.models import Assignment, Dialogue, Item, Study
from collection.workflow import assignments, chains, schedule
from collection.workflow.locking import locked

State, Ending = Assignment.State, Assignment.Ending


def hand_out_next(study: Study, assignment: Assignment) -> None:
    """Give a working assignment that holds no item its next one, or end it."""
    if assignment.items_done >= study.items_per_assignment:
        assignments.end(study, assignment, Ending.DONE)
        return
    assignments.renew(study, assignment)
    assignment.save(update_fields=assignments.PROGRESS_FIELDS)
    schedule.advance(study)
    if not _hand_out(study, assignment):
        assignments.end_for_lack_of_work(study, assignment)


def _hand_out(study: Study, assignment: Assignment) -> Item | None:
    # People at work may finish during a pause, unless it is between rounds.
    if study.state == Study.State.CLOSED or study.paused_by == Study.Pause.ROUND:
        return None
    dialogue = schedule.next_dialogue(study, assignment.participant_id)
    if dialogue is None and assignments.lapse_overdue(study):
        dialogue = schedule.next_dialogue(study, assignment.participant_id)
    # Missing for a dialogue that is started or restarted below.
    last_turn_id = getattr(dialogue, "last_turn_id", None)
    if dialogue and not dialogue.length:
        chains.restart(study, dialogue)
    if dialogue is None and schedule.dialogues_to_start(study):
        dialogue = chains.start(study)
    if dialogue is None:
        return None
    item = Item(assignment=assignment, participant_id=assignment.participant_id)
    if check := _draw_check(study, assignment):
        item.check_item, item.position = check, len(check["turns"]) + 1
    else:
        item.dialogue, item.position = dialogue, dialogue.length + 1
        item.judged_turn_id = last_turn_id or _last_turn_id(dialogue)
        _take_slot(dialogue)
    item.save()
    return item


def _last_turn_id(dialogue: Dialogue) -> int | None:
    return dialogue.live_turns().values_list("pk", flat=True).last()


def _take_slot(dialogue: Dialogue) -> None:
    dialogue.open_slot = None
    dialogue.save(update_fields=["open_slot"])


def _draw_check(study: Study, assignment: Assignment) -> dict[str, Any] | None:
    rng = random.Random(f"{study.code}/{assignment.pk}/{assignment.items_done}/{assignment.skips}")
    if rng.random() * 100 >= study.check_percent:
        return None
    seen = list(assignment.participant.items.filter(dialogue=None).values_list("check_item", flat=True))
    unseen = [check for check in study.check_items if check not in seen]
    return rng.choice(unseen) if unseen else None


def can_reclaim(study: Study, item: Item) -> bool:
    """Whether a lapsed item's dialogue is unchanged, and nobody else holds it."""
    if study.state == Study.State.CLOSED:
        return False
    dialogue = item.dialogue
    if dialogue is None:
        return True
    return dialogue.open_slot == item.position and _last_turn_id(dialogue) == item.judged_turn_id


def reactivate(study: Study, assignment: Assignment) -> bool:
    """Bring a lapsed assignment back to work if the study has room for it. Say whether it is working."""
    is_closed = study.state == Study.State.CLOSED
    if assignment.state == State.LAPSED and (is_closed or not assignments.reserve(study, assignment)):
        assignments.end(study, assignment, Ending.ABANDONED)
    return assignment.state == State.WORKING


def extend(assignment: Assignment) -> None:
    """Start the lease afresh, and take a lapsed item back if it is still to be had."""
    with locked(assignment.study_id) as study:
        if study.state == Study.State.CLOSED:
            assignments.lapse_overdue(study)
        assignment.refresh_from_db()
        if not reactivate(study, assignment):
            return
        assignments.renew(study, assignment)
        assignment.save(update_fields=["expires_at"])
        if assignment.held_item():
            return
        latest = assignment.items.select_related("dialogue").order_by("pk").last()
        if latest and latest.state == Item.State.LAPSED and can_reclaim(study, latest):
            latest.state = Item.State.HELD
            latest.save(update_fields=["state"])
            if latest.dialogue:
                _take_slot(latest.dialogue)


def resume(assignment: Assignment) -> None:
    """Give someone who has consented their old item or a new one, or else end their assignment."""
    with locked(assignment.study_id) as study:
        extend(assignment)
        ready = assignment.state == State.WORKING and assignment.consent_version
        if ready and not assignment.held_item():
            hand_out_next(study, assignment)
