"""What a reviewer or researcher can do to a dialogue. Each call locks the study and rereads the dialogue."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.text import Truncator

from collection.models import Dialogue, Item, Study, Turn
from collection.models.dialogues import TOPIC_LENGTH
from collection.models.studies import MAX_CHARACTERS
from collection.workflow import chains
from collection.workflow.locking import locked
from collection.workflow.turn_text import clean_line
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown, StalePage

State = Dialogue.State
COMPLETE = (State.FINISHED, State.ACCEPTED, State.REJECTED)
OWN_DIALOGUE = "You wrote a turn of this dialogue as a participant, so someone else must review it."


def not_written_by(dialogues: QuerySet[Dialogue], user: User) -> QuerySet[Dialogue]:
    """Leave out the dialogues in which this account wrote a turn as a participant."""
    return dialogues.exclude(Exists(Turn.objects.filter(dialogue=OuterRef("pk"), author__user=user)))


def wrote_in(dialogue: Dialogue, user: User) -> bool:
    return not not_written_by(Dialogue.objects.filter(pk=dialogue.pk), user).exists()


def shown_turns(dialogue: Dialogue) -> dict[str, str]:
    """What a reader sees at each position, to record with `turnloom_core.foundation.forms.shown.sign`."""
    texts = {turn.position: turn.shown_text for turn in dialogue.live_turns()}
    return {f"turn {position}": texts.get(position, "") for position in range(1, dialogue.study.turns + 1)}


def check_turns(dialogue: Dialogue, shown: Shown) -> None:
    """Refuse unless the turns are as they were shown. Old wording is not quoted: it may have been erased."""
    if not shown.values:
        return
    turns = shown_turns(dialogue)
    changes = [
        f"{name} now reads “{Truncator(turns[name]).chars(100)}”" if turns[name] else f"{name} was removed"
        for name in shown.changed(turns)
    ]
    if changes:
        raise StalePage(f"Nothing was done, because the dialogue has changed: {'; '.join(changes)}.")


@contextmanager
def _deciding(dialogue: Dialogue, allowed: tuple[str, ...], shown: Shown = NOTHING_SHOWN) -> Iterator[Study]:
    with locked(dialogue.study_id) as study:
        dialogue.refresh_from_db()
        check_turns(dialogue, shown)
        # A withdrawal can shorten even a rejected dialogue.
        incomplete = dialogue.state in COMPLETE and dialogue.length < study.turns
        if dialogue.state not in allowed or incomplete:
            raise UserError("This dialogue has changed since you saw it. Reload the page.")
        yield study


def accept(dialogue: Dialogue) -> None:
    with _deciding(dialogue, COMPLETE) as study:
        chains.change(study, dialogue, state=State.ACCEPTED, rejection_reason="")


def reject(dialogue: Dialogue, reason: str) -> None:
    """Leave the dialogue out of the corpus. An open study starts another in its place."""
    with _deciding(dialogue, COMPLETE) as study:
        chains.change(study, dialogue, state=State.REJECTED, rejection_reason=reason)


def reopen(dialogue: Dialogue) -> None:
    """Undo `accept` or `reject`. A replacement that was started meanwhile is finished too."""
    with _deciding(dialogue, COMPLETE) as study:
        reviews = max(dialogue.reviews_wanted, 1)
        chains.change(study, dialogue, state=State.FINISHED, rejection_reason="", reviews_wanted=reviews)


def cut(dialogue: Dialogue, position: int, shown: Shown = NOTHING_SHOWN) -> None:
    """Remove the turn at `position` and those after it, for other people to write again."""
    with _deciding(dialogue, (State.GROWING, *COMPLETE), shown) as study:
        if not 1 <= position <= dialogue.length:
            raise UserError(f"This dialogue has no turn {position}.")
        if dialogue.state == State.REJECTED:
            chains.change(study, dialogue, state=State.FINISHED, rejection_reason="")
        chains.cut_back(study, dialogue, position, Turn.State.CUT)


def undo_cut(dialogue: Dialogue, shown: Shown = NOTHING_SHOWN) -> None:
    """Put back what the latest cut removed, unless the chain has changed since."""
    with _deciding(dialogue, (State.GROWING,), shown) as study:
        turns = turns_to_restore(dialogue)
        chains.revoke_lease(dialogue)
        length = dialogue.length + len(turns)
        was_judged = length == study.turns and any(
            turn.position == length
            and turn.judgements.filter(state=Item.State.ANSWERED, plausible=True).exists()
            for turn in turns
        )
        dialogue.turns.filter(pk__in=[turn.pk for turn in turns]).update(
            state=Turn.State.LIVE, removed_at=None
        )
        chains.count_removed_turns(study, range(dialogue.length + 1, length + 1), -1)
        if dialogue.uploaded_scenario and any(turn.position == 1 and not turn.author for turn in turns):
            # It was given another scenario if it has been handed out without its opener.
            chains.change(study, dialogue, scenario=dialogue.uploaded_scenario)
        chains.change(study, dialogue, length=length, flag_count=dialogue.count_flags())
        if was_judged:
            chains.change(
                study, dialogue, state=State.FINISHED, reviews_wanted=max(dialogue.reviews_wanted, 1)
            )


def turns_to_restore(dialogue: Dialogue) -> list[Turn]:
    """The turns of the latest cut. Raises `UserError` if the cut cannot be undone."""
    turns = list(dialogue.turns.select_related("author"))
    cut_at = max((turn.removed_at for turn in turns if turn.removed_at), default=None)
    removed = [turn for turn in turns if cut_at and turn.removed_at == cut_at]
    if not cut_at or any(turn.state != Turn.State.CUT for turn in removed):
        raise UserError("There is no cut to undo.")
    if any(turn.created_at > cut_at for turn in turns):
        raise UserError("Someone has already written a new turn here, so the cut cannot be undone.")
    if any(turn.author and (turn.author.withdrew_at or turn.author.blocked_at) for turn in removed):
        raise UserError("One of the authors has left the study, so the cut cannot be undone.")
    return removed


def correct(turn: Turn, text: str, shown: Shown = NOTHING_SHOWN) -> None:
    """Show and publish `text` in place of what was written, which is kept. Empty text undoes this."""
    text = clean_line(text, MAX_CHARACTERS)
    with locked(turn.dialogue.study_id) as study:
        turn.refresh_from_db()
        if not turn.text:
            raise UserError("The author of this turn has withdrawn it.")
        check_turns(turn.dialogue, shown)
        turn.corrected_text = "" if text == turn.text else text
        turn.save(update_fields=["corrected_text"])
        turn.dialogue.refresh_from_db(fields=["state"])
        if turn.dialogue.state == State.ACCEPTED:
            study.unpublished_changes += 1
            chains.count_corpus_removal(study, turn.dialogue)


def label(dialogue: Dialogue, topic: str) -> None:
    topic = clean_line(topic, TOPIC_LENGTH)
    with locked(dialogue.study_id) as study:
        dialogue.refresh_from_db()
        dialogue.topic = topic
        dialogue.save(update_fields=["topic"])
        study.unpublished_changes += dialogue.state == State.ACCEPTED
