"""What a participant does with an item: answer it, skip it or report it. Only the first of these counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.utils import timezone

from collection.models import Assignment, Dialogue, Flag, Item, Study, Turn
from collection.workflow import assignments, chains, handout, screening
from collection.workflow.errors import InvalidField, errors_in
from collection.workflow.locking import locked

# A turn that this many people would rather not answer would otherwise be offered to everyone for ever.
SKIPS_TO_PRUNE = 5


@dataclass(frozen=True)
class Answer:
    """`text` is the next turn or, if the last one is not plausible, a better one in its place.

    An objection thus takes as much work as a reply, so it is no easy way to be paid.
    """

    plausible: bool | None = None
    text: str = ""
    reason: str = ""
    pasted: bool = False


def submit(study_id: int, assignment_id: int, item_id: int, answer: Answer) -> Item | None:
    """Take an answer and hand out the next item. Return the answered one, or None if nothing was taken.

    Raises `InvalidField`, and changes nothing, if the answer breaks one of the study's rules.
    """
    return _act(study_id, assignment_id, item_id, partial(_answer, answer=answer))


def skip(study_id: int, assignment_id: int, item_id: int) -> Item | None:
    action = partial(_leave_unanswered, state=Item.State.SKIPPED, votes_to_prune=SKIPS_TO_PRUNE)
    return _act(study_id, assignment_id, item_id, action)


def report(study_id: int, assignment_id: int, item_id: int, position: int) -> Item | None:
    """Skip the item and flag one of its turns as offensive."""
    return _act(study_id, assignment_id, item_id, partial(_report, position=position))


def _act(
    study_id: int, assignment_id: int, item_id: int, action: Callable[[Study, Item, bool], None]
) -> Item | None:
    with locked(study_id) as study:
        try:
            item = Item.objects.select_related("dialogue", "assignment__participant").get(pk=item_id)
        except Item.DoesNotExist:
            return None
        if item.assignment_id != assignment_id or item.state not in Item.UNANSWERED:
            return None
        assignment = item.assignment
        if not handout.reactivate(study, assignment):
            return None
        # An answer is usable if it can still join the dialogue. One that is not is kept and paid.
        usable = item.state == Item.State.HELD
        if not usable:
            # They may hold a newer item in another tab.
            assignments.release_item(assignment)
            usable = handout.can_reclaim(study, item)
        item.answered_at = timezone.now()
        seconds = min(_seconds(item), study.lease_seconds)
        assignment.seconds_worked += seconds
        study.seconds_worked += seconds
        action(study, item, usable)
        if assignment.skips > study.skips_allowed:
            assignments.end(study, assignment, Assignment.Ending.STOPPED)
        else:
            handout.hand_out_next(study, assignment)
        return item


def _seconds(item: Item) -> float:
    return (timezone.now() - item.handed_at).total_seconds()


def _close(item: Item, state: Item.State) -> None:
    item.state = state
    item.save(update_fields=["state", "plausible", "reason", "unused_text", "answered_at", "judged_turn"])


def _answer(study: Study, item: Item, usable: bool, answer: Answer) -> None:
    turns = item.dialogue.turns_before(item.position) if item.dialogue and usable else []
    earlier = item.check_item["turns"] if item.check_item else [turn.shown_text for turn in turns]
    if item.position > 1:
        if answer.plausible is None:
            raise InvalidField("plausible", "Please say whether the last turn makes sense.")
        item.plausible = answer.plausible
    objects = item.plausible is False
    with errors_in("reason"):
        item.reason = screening.checked_reason(answer.reason) if objects else ""
    position = item.position - objects
    writes = objects or position <= study.turns
    with errors_in("text"):
        text = screening.checked_text(study, answer.text, position, earlier) if writes else ""

    _count_answer(study, item.assignment)
    dialogue = item.dialogue
    if dialogue is None or not usable:
        item.unused_text = text
        # Their page may have shown a turn that has since been withdrawn, and an objection may quote it.
        if objects and dialogue and dialogue.turns.filter(text="", position__lt=item.position).exists():
            item.reason = item.unused_text = ""
        _close(item, Item.State.ANSWERED if usable else Item.State.LATE)
        if item.check_item and item.plausible != item.check_item["plausible"]:
            screening.note_failed_check(study, item.assignment.participant)
    elif objects and _votes(turns[-1], state=Item.State.ANSWERED, plausible=False) + 1 < study.votes_to_prune:
        item.unused_text = text
        _close(item, Item.State.ANSWERED)
        _flag(study, dialogue, turns[-1], Flag.Kind.DOUBTED)
        chains.change(study, dialogue)
    else:
        _close(item, Item.State.ANSWERED)
        if objects:
            chains.cut_back(study, dialogue, position, Turn.State.PRUNED)
        if text:
            _grow(study, item, dialogue, text, earlier, answer.pasted)
        else:
            chains.finish(study, dialogue)


def _count_answer(study: Study, assignment: Assignment) -> None:
    if not assignment.items_done:
        study.assignments_worked += 1
        earlier = Assignment.objects.filter(participant=assignment.participant_id, items_done__gt=0)
        study.people_worked += not earlier.exists()
    assignment.items_done += 1
    study.items_answered += 1


def _flag(study: Study, dialogue: Dialogue, turn: Turn, kind: Flag.Kind) -> None:
    chains.add_flags(study, dialogue.turns.filter(pk=turn.pk), kind)
    dialogue.refresh_from_db()


def _votes(turn: Turn, **kind: object) -> int:
    return turn.judgements.filter(participant__blocked_at=None, **kind).count()


def _grow(study: Study, item: Item, dialogue: Dialogue, text: str, earlier: list[str], pasted: bool) -> None:
    turn = chains.new_turn(study, dialogue, dialogue.length + 1, text, item.assignment.participant)
    chains.add_turn(study, dialogue, turn, screening.flags_for(study, turn, earlier, _seconds(item), pasted))


def _leave_unanswered(study: Study, item: Item, usable: bool, state: Item.State, votes_to_prune: int) -> None:
    item.assignment.skips += 1
    _close(item, state)
    turn, dialogue = item.judged_turn, item.dialogue
    if dialogue is None or not usable:
        return
    if turn and _votes(turn, state=state) >= votes_to_prune:
        chains.cut_back(study, dialogue, turn.position, Turn.State.PRUNED)
    else:
        chains.change(study, dialogue)


def _report(study: Study, item: Item, usable: bool, position: int) -> None:
    if item.dialogue and item.judged_turn and item.judged_turn.state == Turn.State.LIVE:
        item.judged_turn = item.dialogue.live_turns().filter(position=position).first() or item.judged_turn
        _flag(study, item.dialogue, item.judged_turn, Flag.Kind.REPORTED)
    _leave_unanswered(study, item, usable, Item.State.REPORTED, study.votes_to_prune)
