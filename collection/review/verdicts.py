"""Recording reviews, and applying the verdict that they agree on."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from collection.models import Dialogue, Study
from collection.models.studies import MAX_CHARACTERS
from collection.review import edits, queue, tallies
from collection.review.models import Review, ReviewQuerySet, Verdict
from collection.workflow import chains, decisions
from collection.workflow.locking import locked
from collection.workflow.turn_text import clean_line
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown

State = Dialogue.State
OUTCOMES: dict[str, str] = {
    Verdict.ACCEPT: State.ACCEPTED,
    Verdict.REJECT: State.REJECTED,
    Verdict.CUT: State.GROWING,
}
# Each batch holds the study's lock, so people at work wait for no more than one.
SETTLE_BATCH_SIZE = 200
# Undo looks no further back than this for a verdict that can still be taken back.
MAX_UNDO_DEPTH = 50


@dataclass(frozen=True)
class SubmittedVerdict:
    verdict: str
    finished_at: datetime
    """As the reader saw it, so that a stale page cannot judge turns that it never showed."""
    position: int | None = None
    reason: str = ""

    def checked_reason(self) -> str:
        reason = clean_line(self.reason, MAX_CHARACTERS)
        if self.verdict == Verdict.REJECT and not reason:
            raise UserError("Give a reason for rejecting the dialogue.")
        return reason

    @property
    def cut_position(self) -> int | None:
        return self.position if self.verdict == Verdict.CUT else None


def review(
    dialogue: Dialogue, user: User, submitted: SubmittedVerdict, shown: Shown = NOTHING_SHOWN
) -> Review:
    """One reader's verdict. It takes effect once all the readers that the dialogue needs agree."""
    with tallies.recounted(dialogue):
        if earlier := already_given(dialogue, user, submitted, final=False):
            return earlier
        if reason := queue.refusal_reason(dialogue, user):
            raise UserError(reason)
        dialogue.reviews.filter(reviewer=user).exclude(state=Review.State.DECIDED).delete()
        given = _record(dialogue, user, submitted, shown, final=False)
        if agreed := _agreed(dialogue):
            _apply_verdict(dialogue, agreed)
        return given


def rule(dialogue: Dialogue, user: User, submitted: SubmittedVerdict, shown: Shown = NOTHING_SHOWN) -> Review:
    """A researcher's verdict, which settles a disagreement or overrides an outcome."""
    with tallies.recounted(dialogue):
        if earlier := already_given(dialogue, user, submitted, final=True):
            return earlier
        ruling = _record(dialogue, user, submitted, shown, final=True)
        dialogue.reviews.filter(state=Review.State.HELD).delete()
        _apply_verdict(dialogue, ruling)
        return ruling


def already_given(
    dialogue: Dialogue, user: User, submitted: SubmittedVerdict, *, final: bool
) -> Review | None:
    """The earlier review that this repeats: any by the same reader, or the same ruling if it holds."""
    given = dialogue.reviews.current().decided().filter(final=final, finished_at=submitted.finished_at)
    if not final:
        return given.filter(reviewer=user).first()
    last = given.order_by("at").last()
    if last is None or dialogue.state != OUTCOMES[last.verdict]:
        return None
    again = (user.pk, submitted.verdict, submitted.cut_position, submitted.checked_reason())
    return last if (last.reviewer_id, last.verdict, last.position, last.reason) == again else None


def settle_by_first_review(study: Study, shown: Shown = NOTHING_SHOWN) -> int:
    """For a study with nobody left to give the second reading. Returns how many were settled."""
    settled = 0
    while True:
        with locked(study.pk) as fresh:
            if shown.values and not settled:
                shown.check(waiting_for_a_second_reader=queue.awaiting_second(study).count())
            batch = list(queue.awaiting_second(study).values_list("pk", flat=True)[:SETTLE_BATCH_SIZE])
            readings = Review.objects.current().decided().filter(dialogue__in=batch, final=False)
            if not (readings := readings.select_related("dialogue")):
                return settled
            for reading in readings:
                chains.change(fresh, reading.dialogue, reviews_wanted=1)
                _apply_verdict(reading.dialogue, reading)
        settled += len(readings)


def latest_review(study: Study, user: User, dialogue: Dialogue | None = None) -> Review | None:
    """This person's last verdict that can still be undone, in the study or on one of its dialogues."""
    where = Q(dialogue=dialogue) if dialogue else Q(dialogue__study=study)
    own = _not_overruled(Review.objects.filter(where, reviewer=user))
    for given in own.select_related("dialogue").order_by("-at")[:MAX_UNDO_DEPTH]:
        with suppress(UserError):
            _check_undoable(given, study)
            if not decisions.wrote_in(given.dialogue, user):
                return given
    return None


def _not_overruled(reviews: ReviewQuerySet) -> QuerySet[Review]:
    later_rulings = Review.objects.filter(dialogue=OuterRef("dialogue"), final=True, at__gt=OuterRef("at"))
    return reviews.current().decided().exclude(Exists(later_rulings))


def _check_undoable(given: Review, study: Study) -> None:
    """Refuse if the turns that a verdict was given on cannot be restored."""
    dialogue = given.dialogue
    if dialogue.length < study.turns or dialogue.state == State.GROWING:
        # Only this review's own cut may be undone.
        if dialogue.state != State.GROWING or given.position != dialogue.length + 1:
            raise UserError("That dialogue has been cut or rewritten since, so the verdict stands.")
        decisions.turns_to_restore(dialogue)


def undo(undone: Review) -> None:
    """Take a verdict back. Its reviewer gets the dialogue again; after a ruling, what it overrode returns."""
    dialogue = undone.dialogue
    with tallies.recounted(dialogue):
        standing = dialogue.reviews.current().decided().filter(pk=undone.pk)
        if not standing.exists():
            raise UserError("That verdict is already undone, or its dialogue has regrown since.")
        if not _not_overruled(standing).exists():
            raise UserError("A researcher has ruled on that dialogue since, so the verdict stands.")
        _check_undoable(undone, dialogue.study)
        if dialogue.state == State.GROWING:
            decisions.undo_cut(dialogue)
        elif dialogue.state != State.FINISHED:
            decisions.reopen(dialogue)
        if undone.final:
            undone.delete()
            _restore_overridden(dialogue)
            return
        queue.holds_in(dialogue.study_id).filter(Q(reviewer=undone.reviewer) | Q(dialogue=dialogue)).delete()
        standing.update(state=Review.State.HELD, verdict="", position=None, reason="", at=timezone.now())


def _record(
    dialogue: Dialogue, user: User, submitted: SubmittedVerdict, shown: Shown, *, final: bool
) -> Review:
    if dialogue.finished_at != submitted.finished_at or dialogue.state == State.GROWING:
        raise UserError("This dialogue has changed since you saw it.")
    decisions.check_turns(dialogue, shown)
    reason, position = submitted.checked_reason(), submitted.cut_position
    if submitted.verdict == Verdict.CUT and not 1 <= (position or 0) <= dialogue.length:
        raise UserError(f"Cut at a turn from 1 to {dialogue.length}.")
    edits.forget(dialogue, user)
    return dialogue.reviews.create(
        finished_at=submitted.finished_at,
        reviewer=user,
        state=Review.State.DECIDED,
        final=final,
        flagged=dialogue.flag_count > 0,
        verdict=submitted.verdict,
        position=position,
        reason=reason,
        at=timezone.now(),
    )


def _agreed(dialogue: Dialogue) -> Review | None:
    readings = list(dialogue.reviews.current().decided().filter(final=False).order_by("at"))
    unanimous = len({(reading.verdict, reading.position) for reading in readings}) == 1
    return readings[0] if unanimous and len(readings) >= dialogue.reviews_wanted else None


def _restore_overridden(dialogue: Dialogue) -> None:
    earlier = dialogue.reviews.current().filter(final=True).order_by("at").last() or _agreed(dialogue)
    # An earlier cut is not made again: someone must have put its turns back.
    if earlier and earlier.verdict != Verdict.CUT and dialogue.state == State.FINISHED:
        _apply_verdict(dialogue, earlier)


def _apply_verdict(dialogue: Dialogue, agreed: Review) -> None:
    if agreed.position:
        decisions.cut(dialogue, agreed.position)
    elif agreed.verdict == Verdict.REJECT:
        decisions.reject(dialogue, agreed.reason)
    else:
        decisions.accept(dialogue)
