"""Handing dialogues to reviewers, one reader at a time."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from collection.models import Dialogue, Study, Turn
from collection.review import edits
from collection.review.models import Review, ReviewQuerySet
from collection.workflow.decisions import not_written_by
from collection.workflow.locking import locked
from turnloom_core.accounts.models import User

HOLD = timedelta(minutes=10)
MAX_COUNTED = 250


def next_dialogue(study: Study, user: User) -> Dialogue | None:
    """The dialogue that this person holds, or else the next one, flagged first."""
    now = timezone.now()
    with locked(study.pk):
        holds = holds_in(study.pk)
        own = holds.current().filter(reviewer=user).order_by("at").first()
        # Their account may have been tied to one of its writers meanwhile.
        if own and not_written_by(_finished(study).filter(pk=own.dialogue_id), user).exists():
            own.at = now
            own.save(update_fields=["at"])
            return own.dialogue
        holds.filter(Q(at__lt=now - HOLD) | Q(reviewer=user)).delete()
        held = Review.objects.filter(dialogue=OuterRef("pk"), state=Review.State.HELD)
        dialogue = waiting_for(study, user).exclude(Exists(held)).order_by("-flag_count", "pk").first()
        if dialogue and dialogue.finished_at:
            dialogue.reviews.create(
                finished_at=dialogue.finished_at, reviewer=user, state=Review.State.HELD, at=now
            )
        return dialogue


def holds_in(study_id: int) -> ReviewQuerySet:
    # Filtered in Python: with the study in the query, SQLite scans its dialogues, not the few held rows.
    held = Review.objects.filter(state=Review.State.HELD).values_list("pk", "dialogue__study")
    return Review.objects.filter(pk__in=[pk for pk, study in held if study == study_id])


def refusal_reason(dialogue: Dialogue, user: User) -> str:
    """Why this person cannot give the dialogue a reader's verdict now, or "" if they can."""
    if earlier := dialogue.reviews.current().decided().filter(reviewer=user, final=False).first():
        return f"You have already given your verdict on {dialogue}: {earlier}."
    if dialogue.state == Dialogue.State.GROWING:
        return f"{dialogue} has been cut back meanwhile, and is being written again."
    is_wanted = dialogue.state == Dialogue.State.FINISHED and dialogue.times_read < dialogue.reviews_wanted
    if not is_wanted or dialogue.reviews.filter(state=Review.State.HELD).exclude(reviewer=user).exists():
        return "Someone else has taken this dialogue meanwhile."
    return ""


def skip(dialogue: Dialogue, user: User) -> None:
    edits.forget(dialogue, user)
    dialogue.reviews.filter(reviewer=user, state=Review.State.HELD).update(state=Review.State.SKIPPED)


def skipped(study: Study, user: User) -> QuerySet[Review]:
    return Review.objects.filter(
        dialogue__study=study,
        dialogue__state=Dialogue.State.FINISHED,
        reviewer=user,
        state=Review.State.SKIPPED,
    )


def waiting_for(study: Study, user: User) -> QuerySet[Dialogue]:
    seen = Review.objects.filter(
        dialogue=OuterRef("pk"), finished_at=OuterRef("finished_at"), reviewer=user, final=False
    ).exclude(state=Review.State.HELD)
    unread = _finished(study).filter(reviews_wanted__gt=F("times_read"))
    return not_written_by(unread, user).exclude(Exists(seen))


def backlog(study: Study, user: User) -> str:
    """How many are waiting, in words, or "" for none. A long queue is not counted to its end."""
    count = waiting_for(study, user)[: MAX_COUNTED + 1].count()
    return f"Over {MAX_COUNTED:,}" if count > MAX_COUNTED else f"{count or ''}"


def own_dialogues(study: Study, user: User) -> int:
    """How many await review that this person wrote in, and so is never given."""
    own = Turn.objects.filter(author__study=study, author__user=user)
    return own.filter(dialogue__state=Dialogue.State.FINISHED).count()


def disputed(study: Study) -> QuerySet[Dialogue]:
    """Dialogues that have all their reviews, which disagree."""
    read_enough = _finished(study).filter(times_read__in=[1, 2], reviews_wanted__lte=F("times_read"))
    # In the index's order. By id alone, PostgreSQL would walk every dialogue to find the first.
    return read_enough.order_by("times_read", "pk")


def awaiting_second(study: Study) -> QuerySet[Dialogue]:
    return _finished(study).filter(times_read=1, reviews_wanted=2)


def _finished(study: Study) -> QuerySet[Dialogue]:
    return study.dialogues.filter(state=Dialogue.State.FINISHED)
