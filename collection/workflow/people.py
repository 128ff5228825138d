"""Inviting and blocking participants."""

from collections.abc import Iterable

from django.utils import timezone

from collection.models import Assignment, Dialogue, Item, Participant, Study, Turn
from collection.models.people import ID_LENGTH
from collection.workflow import assignments, chains
from collection.workflow.locking import locked
from collection.workflow.turn_text import clean_line
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError

MAX_INVITED_AT_ONCE = 10_000


def invite(study: Study, labels: Iterable[str], actor: User | None) -> list[Participant]:
    """A participant, with a personal link, for each label. A label used before gives the same person."""
    unique = list(dict.fromkeys(filter(None, (clean_line(label, ID_LENGTH) for label in labels))))
    if len(unique) > MAX_INVITED_AT_ONCE:
        raise UserError(f"Invite at most {MAX_INVITED_AT_ONCE:,} people at a time.")
    newcomers = [Participant(study=study, platform_id=label) for label in unique]
    Participant.objects.bulk_create(newcomers, ignore_conflicts=True)
    audit.record(actor, "study.invite", study, people=len(unique))
    return list(study.participants.filter(platform_id__in=unique).order_by("pk"))


def tie_account(participant: Participant, user: User | None) -> None:
    """Say which site account is this person, so that it is never asked to review their dialogues."""
    with locked(participant.study_id) as study:
        if user and study.participants.filter(user=user).exclude(pk=participant.pk).exists():
            raise UserError(f"{user} is already another participant in this study.")
        participant.user = user
        participant.save(update_fields=["user"])


def block(participant: Participant, actor: User | None) -> None:
    """Block a person and regrow the dialogues they worked on. What they have earned is still owed."""
    with locked(participant.study_id) as study:
        if not study.participants.filter(pk=participant.pk, blocked_at=None).update(
            blocked_at=timezone.now()
        ):
            return
        remove_work(study, participant, Assignment.Ending.BLOCKED)
        last_judged = participant.items.filter(
            state=Item.State.ANSWERED, position=study.items_per_dialogue, plausible=True
        ).filter(judged_turn__state=Turn.State.LIVE)
        # The last turn is judged again, unless a reviewer has accepted the dialogue.
        for dialogue in Dialogue.objects.filter(items__in=last_judged, state__in=Dialogue.LIVE):
            if dialogue.state != Dialogue.State.ACCEPTED or not dialogue.reviews_wanted:
                chains.cut_back(study, dialogue, study.items_per_dialogue, Turn.State.DROPPED)
        audit.record(actor, "participant.block", participant, study=study.pk)


def unblock(participant: Participant, actor: User | None) -> None:
    """Let a person take part again. Their earlier turns stay out."""
    participant.blocked_at = None
    participant.save(update_fields=["blocked_at"])
    audit.record(actor, "participant.unblock", participant, study=participant.study_id)


def remove_work(study: Study, participant: Participant, ending: Assignment.Ending) -> None:
    """End their assignment, and cut each dialogue back to before their turn."""
    if unfinished := participant.unfinished_assignment():
        assignments.end(study, unfinished, ending)
    for turn in participant.turns.filter(state=Turn.State.LIVE).select_related("dialogue"):
        chains.cut_back(study, turn.dialogue, turn.position, Turn.State.DROPPED)
