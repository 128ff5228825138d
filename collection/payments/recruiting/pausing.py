"""Pausing and stopping a listing, and telling whether we did it or someone on the platform's site did.

Prolific gives a stopped study the same status as one that has filled. So a full study is never left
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

# This is a few polls. In a longer gap between readings, a study could fill, be stopped and empty unseen.
LONGEST_GAP = timedelta(minutes=2)


def find_reason(recruitment: Recruitment, snapshot: Snapshot) -> str:
    """Why the listing is not running, from the last reason and a new snapshot."""
    last = recruitment.stop_reason
    if snapshot.state not in (ListingState.PAUSED, ListingState.CLOSED):
        return StopReason.NONE
    if last == StopReason.EXTERNAL:
        return last
    if snapshot.state == ListingState.PAUSED:
        explained = last != StopReason.NONE or _paused_itself(recruitment, snapshot)
        return StopReason.PAUSED if explained else StopReason.EXTERNAL
    has_filled = last != StopReason.PAUSED and _was_read_recently(recruitment) and not snapshot.stopped_early
    return StopReason.ENDED if last == StopReason.ENDED or has_filled else StopReason.EXTERNAL


def _paused_itself(recruitment: Recruitment, snapshot: Snapshot) -> bool:
    """Prolific pauses a study that was full when a submission in review is returned or rejected.

    So nobody is at work, and each vacant place was submitted and then given up since the last reading.
    """
    if snapshot.working or not snapshot.vacant or not _was_read_recently(recruitment):
        return False
    study = recruitment.study
    given_up = unreconciled(study).filter(
        status__in=(SubmissionStatus.RETURNED, SubmissionStatus.REJECTED),
        changed_at__gte=_last_read(recruitment),
    )
    # A return may erase the time of submission, but a whole reward in the ledger also shows one.
    submitted = Q(external_id__in=[each.id for each in snapshot.submissions if each.submitted_at]) | Q(
        payments__kind=Kind.WORK, payments__amount__gte=study.reward
    )
    return given_up.filter(submitted).distinct().count() >= snapshot.vacant


def _last_read(recruitment: Recruitment) -> datetime | None:
    return recruitment.synced_at or recruitment.published_at


def _was_read_recently(recruitment: Recruitment) -> bool:
    last_read = _last_read(recruitment)
    return last_read is not None and timezone.now() - last_read < LONGEST_GAP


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
        recruitment.update(stop_reason=StopReason.NONE)


def stop(recruitment: Recruitment, platform: Platform, snapshot: Snapshot) -> None:
    if snapshot.state in (ListingState.OPEN, ListingState.PAUSED):
        recruitment.update(stop_reason=StopReason.ENDED)
        if platform.stop():
            recruitment.update(vacant=0, offering=False)


def resume_recruiting(study: Study, actor: User | None) -> bool:
    """Let a listing that was stopped on the platform's site run again. False if it was not stopped there."""
    stopped = Recruitment.objects.filter(study=study, stop_reason=StopReason.EXTERNAL).update(
        stop_reason=StopReason.ENDED, idle=False
    )
    if stopped:
        audit.record(actor, "recruitment.resume_recruiting", study)
    return bool(stopped)
