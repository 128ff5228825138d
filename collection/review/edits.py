"""Corrections, masks and topics made on a review page. Undo takes them back until a verdict or a skip."""

from django.db.models import QuerySet

from collection.models import Dialogue, Turn
from collection.review.models import Edit
from collection.workflow import decisions
from collection.workflow.locking import locked
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError


def make(dialogue: Dialogue, turn: Turn | None, text: str, user: User) -> Edit:
    """Reword a turn or, with no turn, the topic. Call it under the study's lock."""
    edit = Edit(dialogue=dialogue, turn=turn, editor=user)
    edit.before = _wording(edit)
    _write(edit, text)
    edit.after = _wording(edit)
    edit.save()
    return edit


def latest(dialogue: Dialogue, user: User) -> Edit | None:
    """The last one that can still be undone."""
    newest_first = _own(dialogue, user).select_related("dialogue", "turn").order_by("-pk")
    return next(filter(_is_current, newest_first), None)


def undo(dialogue: Dialogue, edit_id: int, user: User) -> Edit:
    with locked(dialogue.study_id):
        edit = _own(dialogue, user).filter(pk=edit_id).first()
        if edit is None:
            raise UserError("Nothing was undone: that edit is undone already, or you have moved on from it.")
        if not _is_current(edit):
            raise UserError(f"Nothing was undone: {edit.subject} has been changed again since.")
        _write(edit, edit.before)
        edit.delete()
        return edit


def forget(dialogue: Dialogue, user: User) -> None:
    """Make this person's edits final, so that undoing earlier verdicts removes no mask."""
    _own(dialogue, user).delete()


def _own(dialogue: Dialogue, user: User) -> QuerySet[Edit]:
    return Edit.objects.filter(dialogue=dialogue, editor=user)


def _is_current(edit: Edit) -> bool:
    return _wording(edit) == edit.after and (edit.turn is None or edit.turn.state == Turn.State.LIVE)


def _wording(edit: Edit) -> str:
    return edit.turn.shown_text if edit.turn else edit.dialogue.topic


def _write(edit: Edit, text: str) -> None:
    if edit.turn:
        decisions.correct(edit.turn, text)
    else:
        decisions.label(edit.dialogue, text)
