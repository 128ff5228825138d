"""Pausing and stopping a listing, and telling our own halts from those made on the platform's site.

Prolific gives a stopped study the same status as one that has filled. So `places` never leaves a full study
running, and a closed one is taken to have filled only if nothing suggests otherwise.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from collection.models import Study
from collection.payments.ledger.differences import unreconciled
from collection.payments.models import Halt, Kind, Recruitment
from collection.recruiters.base import ListingState, Platform, Standing, VisitStatus
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User

# A few polls. In a longer gap between readings, a study could fill, be stopped and empty unseen.
WATCHED_FOR = timedelta(minutes=2)


def note(recruitment: Recruitment, standing: Standing) -> None:
    """Call it with every reading whose state is clear, before acting on the listing."""
    if standing.state == ListingState.PAUSED:
        unexplained = recruitment.halt == Halt.NONE and not _paused_itself(recruitment, standing)
        mark(recruitment, Halt.THERE if unexplained or recruitment.halt == Halt.THERE else Halt.PAUSED)
    elif standing.state != ListingState.CLOSED:
        mark(recruitment, Halt.NONE)
    elif recruitment.halt not in (Halt.ENDED, Halt.THERE):
        mark(recruitment, Halt.ENDED if _has_filled(recruitment, standing) else Halt.THERE)


def _has_filled(recruitment: Recruitment, standing: Standing) -> bool:
    return _is_watched(recruitment) and recruitment.halt != Halt.PAUSED and not standing.cut_short


def _paused_itself(recruitment: Recruitment, standing: Standing) -> bool:
    """Prolific pauses a study that was full when a submission in review is returned or rejected.

    So nobody is at work, and each vacant place was handed in and then given up since the last reading.
    """
    if standing.working or not standing.vacant or not _is_watched(recruitment):
        return False
    study = recruitment.study
    given_up = unreconciled(study).filter(
        status__in=(VisitStatus.RETURNED, VisitStatus.REJECTED), changed_at__gte=_last_read(recruitment)
    )
    # A return may erase the time of submission. A whole reward in the ledger shows as much.
    handed_in = Q(visit__in=[visit.id for visit in standing.visits if visit.submitted_at]) | Q(
        payments__kind=Kind.WORK, payments__amount__gte=study.reward
    )
    return given_up.filter(handed_in).distinct().count() >= standing.vacant


def _last_read(recruitment: Recruitment) -> datetime | None:
    return recruitment.synced_at or recruitment.published_at


def _is_watched(recruitment: Recruitment) -> bool:
    last_read = _last_read(recruitment)
    return last_read is not None and timezone.now() - last_read < WATCHED_FOR


def mark(recruitment: Recruitment, halt: Halt) -> None:
    if recruitment.halt != halt:
        recruitment.update(halt=halt)


def pause(recruitment: Recruitment, platform: Platform, standing: Standing) -> None:
    if standing.state == ListingState.OPEN:
        _pause_by(recruitment, platform.pause)


def add_spare_place(recruitment: Recruitment, platform: Platform, standing: Standing) -> None:
    _pause_by(recruitment, lambda: platform.add_spare_place(standing.places))


def _pause_by(recruitment: Recruitment, call: Callable[[], bool]) -> None:
    recruitment.update(halt=Halt.CHANGING, offering=True)
    if call():
        recruitment.update(halt=Halt.PAUSED, offering=False)


def resume(recruitment: Recruitment, platform: Platform) -> None:
    recruitment.update(halt=Halt.CHANGING, offering=True)
    if platform.resume():
        mark(recruitment, Halt.NONE)


def stop(recruitment: Recruitment, platform: Platform, standing: Standing) -> None:
    if standing.state in (ListingState.OPEN, ListingState.PAUSED):
        mark(recruitment, Halt.ENDED)
        if platform.stop():
            recruitment.update(vacant=0, offering=False)


def carry_on(study: Study, actor: User | None) -> bool:
    """A researcher's word that a listing halted on the platform's site may run again. False if it was not."""
    halted = Recruitment.objects.filter(study=study, halt=Halt.THERE).update(halt=Halt.ENDED, resting=False)
    if halted:
        audit.record(actor, "recruitment.carry_on", study)
    return bool(halted)
