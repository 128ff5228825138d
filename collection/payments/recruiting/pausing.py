"""Pausing and stopping a listing, and telling our own pausing from those made on the platform's site.

Prolific gives a stopped study the same status as one that has filled. So `places` never leaves a full study
running, and a closed one is taken to have filled only if nothing suggests otherwise.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from collection.models import Study
from collection.payments.ledger.differences import unreconciled
from collection.payments.models import Kind, Recruitment, StopReason
from collection.recruiters.base import ListingState, Platform, Snapshot, SubmissionStatus
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User

# A few polls. In a longer gap between readings, a study could fill, be stopped and empty unseen.
LONGEST_GAP = timedelta(minutes=2)


def note(recruitment: Recruitment, snapshot: Snapshot) -> None:
    """Call it with every reading whose state is clear, before acting on the listing."""
    if snapshot.state == ListingState.PAUSED:
        unexplained = recruitment.stop_reason == StopReason.NONE and not _paused_itself(recruitment, snapshot)
        mark(
            recruitment,
            StopReason.EXTERNAL
            if unexplained or recruitment.stop_reason == StopReason.EXTERNAL
            else StopReason.PAUSED,
        )
    elif snapshot.state != ListingState.CLOSED:
        mark(recruitment, StopReason.NONE)
    elif recruitment.stop_reason not in (StopReason.ENDED, StopReason.EXTERNAL):
        mark(recruitment, StopReason.ENDED if _has_filled(recruitment, snapshot) else StopReason.EXTERNAL)


def _has_filled(recruitment: Recruitment, snapshot: Snapshot) -> bool:
    return (
        _was_read_recently(recruitment)
        and recruitment.stop_reason != StopReason.PAUSED
        and not snapshot.stopped_early
    )


def _paused_itself(recruitment: Recruitment, snapshot: Snapshot) -> bool:
    """Prolific pauses a study that was full when a submission in review is returned or rejected.

    So nobody is at work, and each vacant place was handed in and then given up since the last reading.
    """
    if snapshot.working or not snapshot.vacant or not _was_read_recently(recruitment):
        return False
    study = recruitment.study
    given_up = unreconciled(study).filter(
        status__in=(SubmissionStatus.RETURNED, SubmissionStatus.REJECTED),
        changed_at__gte=_last_read(recruitment),
    )
    # A return may erase the time of submission. A whole reward in the ledger shows as much.
    handed_in = Q(visit__in=[each.id for each in snapshot.submissions if each.submitted_at]) | Q(
        payments__kind=Kind.WORK, payments__amount__gte=study.reward
    )
    return given_up.filter(handed_in).distinct().count() >= snapshot.vacant


def _last_read(recruitment: Recruitment) -> datetime | None:
    return recruitment.synced_at or recruitment.published_at


def _was_read_recently(recruitment: Recruitment) -> bool:
    last_read = _last_read(recruitment)
    return last_read is not None and timezone.now() - last_read < LONGEST_GAP


def mark(recruitment: Recruitment, stop_reason: StopReason) -> None:
    if recruitment.stop_reason != stop_reason:
        recruitment.update(stop_reason=stop_reason)


def pause(recruitment: Recruitment, platform: Platform, snapshot: Snapshot) -> None:
    if snapshot.state == ListingState.OPEN:
        _pause_by(recruitment, platform.pause)


def add_spare_place(recruitment: Recruitment, platform: Platform, snapshot: Snapshot) -> None:
    _pause_by(recruitment, lambda: platform.add_spare_place(snapshot.places))


def _pause_by(recruitment: Recruitment, call: Callable[[], bool]) -> None:
    recruitment.update(stop_reason=StopReason.UNCONFIRMED, offering=True)
    if call():
        recruitment.update(stop_reason=StopReason.PAUSED, offering=False)


def resume(recruitment: Recruitment, platform: Platform) -> None:
    recruitment.update(stop_reason=StopReason.UNCONFIRMED, offering=True)
    if platform.resume():
        mark(recruitment, StopReason.NONE)


def stop(recruitment: Recruitment, platform: Platform, snapshot: Snapshot) -> None:
    if snapshot.state in (ListingState.OPEN, ListingState.PAUSED):
        mark(recruitment, StopReason.ENDED)
        if platform.stop():
            recruitment.update(vacant=0, offering=False)


def resume_recruiting(study: Study, actor: User | None) -> bool:
    """A researcher's word that a listing halted on the platform's site may run again. False if it was not."""
    halted = Recruitment.objects.filter(study=study, stop_reason=StopReason.EXTERNAL).update(
        stop_reason=StopReason.ENDED, idle=False
    )
    if halted:
        audit.record(actor, "recruitment.resume_recruiting", study)
    return bool(halted)
