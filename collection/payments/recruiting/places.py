"""Offering as many places on the platform as the work and the confirmed budget allow."""

from contextlib import suppress

from django.db.models import Count, Q

from collection.models import Assignment, Study
from collection.payments.ledger import spending
from collection.payments.models import StopReason
from collection.payments.platforms import recruitment_of
from collection.payments.recruiting import pausing
from collection.recruiters.base import ListingState, Platform, Snapshot
from collection.recruiters.errors import RequestRefused
from collection.workflow import schedule
from collection.workflow.locking import locked
from turnloom_core.foundation.errors import UserError


def affordable(study: Study) -> int:
    """Each open place is budgeted twice, since it can be left part-done, paid for and taken again."""
    recruitment = recruitment_of(study)
    places = int(spending.remaining_budget(study) / study.place_cost)
    return max((places - recruitment.vacant - recruitment.working) // 2, 0)


def adjust(study: Study, platform: Platform, snapshot: Snapshot) -> None:
    if snapshot.state == ListingState.UNCLEAR:
        raise UserError(
            f"{platform.name} gives the study a status that Turnloom does not know. "
            "Its places are left as they are until that passes."
        )
    recruitment = recruitment_of(study)
    # Written only if it changes, or it could undo a researcher's "Recruit again" made meanwhile.
    if (reason := pausing.find_reason(recruitment, snapshot)) != recruitment.stop_reason:
        recruitment.update(stop_reason=reason)
    with locked(study.pk) as fresh:
        wanted = schedule.places_wanted(fresh)
        overdrawn = spending.remaining_budget(fresh) < 0
        inside = fresh.assignments.filter(state=Assignment.State.WORKING).count()
    arriving = max(snapshot.working - inside, 0)
    if fresh.state == Study.State.CLOSED:
        pausing.stop(recruitment, platform, snapshot)
    elif not wanted or overdrawn:
        if wanted:
            _pause_if_short_of_money(study, snapshot)
        # If all the work is merely handed out, the listing may stay open, so that a return is retaken.
        waits_for_returns = fresh.state == Study.State.OPEN and not (
            snapshot.vacant or overdrawn or fresh.is_collected
        )
        if platform.closes_when_full or not waits_for_returns:
            _pause(study, platform, snapshot)
    elif snapshot.state == ListingState.UNPUBLISHED:
        recruitment.update(offering=True)
        platform.publish()
    elif recruitment.stop_reason != StopReason.EXTERNAL:
        _offer(study, platform, snapshot, wanted - arriving)


def _offer(study: Study, platform: Platform, snapshot: Snapshot, wanted: int) -> None:
    vacant = snapshot.vacant
    try:
        vacant += _add_places(study, platform, snapshot, wanted)
    finally:
        if not vacant and platform.closes_when_full:
            _pause(study, platform, snapshot)
    if vacant and wanted > 0 and snapshot.state == ListingState.PAUSED:
        pausing.resume(recruitment_of(study), platform)


def _add_places(study: Study, platform: Platform, snapshot: Snapshot, wanted: int) -> int:
    reopened = _reopened(snapshot)
    needed = max(wanted - snapshot.vacant, min(reopened, 1))
    if not needed:
        return 0
    if more := _reserve(study, snapshot, needed, reopened):
        recruitment_of(study).update(offering=True)
        platform.add_places(snapshot.places, more)
        if snapshot.state == ListingState.CLOSED:
            recruitment_of(study).update(stop_reason=StopReason.NONE)
    elif reopened or not snapshot.vacant:
        _pause_if_short_of_money(study, snapshot)
    return more


def _reopened(snapshot: Snapshot) -> int:
    """Only a rise in places reopens a stopped study, and its old vacant places open with it."""
    return snapshot.vacant if snapshot.state == ListingState.CLOSED else 0


def _reserve(study: Study, snapshot: Snapshot, needed: int, reopened: int = 0) -> int:
    """Count the new places as vacant before they open, so that a bonus cannot take the same money."""
    with locked(study.pk) as fresh:
        more = max(min(needed, affordable(fresh) - reopened), 0)
        if more:
            recruitment_of(study).update(places=snapshot.places + more, vacant=snapshot.vacant + more)
    return more


def _pause_if_short_of_money(study: Study, snapshot: Snapshot) -> None:
    """Called when there is work but no place. It waits for people at work, who may cost less than is held."""
    if snapshot.working:
        return
    with locked(study.pk) as fresh:
        recruitment = recruitment_of(fresh)
        places = recruitment.vacant + 2 * (_reopened(snapshot) + 1)
        missing = places * fresh.place_cost - spending.remaining_budget(fresh)
        if missing > 0 and fresh.state == Study.State.OPEN:
            recruitment.update(amount_needed=spending.limit(fresh, recruitment) + missing)
            fresh.state, fresh.paused_by = Study.State.PAUSED, Study.Pause.BUDGET


def _pause(study: Study, platform: Platform, snapshot: Snapshot) -> None:
    """A full listing gets a spare place, so that only a stop can close it when its people finish."""
    recruitment = recruitment_of(study)
    pausing.pause(recruitment, platform, snapshot)
    would_close = platform.closes_when_full and snapshot.working and not snapshot.vacant
    if would_close and recruitment.stop_reason == StopReason.PAUSED and _reserve(study, snapshot, 1):
        with suppress(RequestRefused):  # If it then closes, the researcher is asked about it.
            pausing.add_spare_place(recruitment, platform, snapshot)


def exclude_finished_people(study: Study, platform: Platform) -> None:
    if platform.limits_submissions:
        return
    used = Q(assignments__items_done__gt=0) | Q(assignments__ending=Assignment.Ending.NO_WORK)
    finished = (
        study.participants.exclude(platform_id__in=study.exclusions.values("person"))
        .filter(platform_id__isnull=False)
        .alias(taken=Count("assignments", filter=used))
        .filter(
            Q(taken__gte=study.assignments_per_person)
            | Q(blocked_at__isnull=False)
            | Q(withdrew_at__isnull=False)
        )
    )
    for person in finished.values_list("platform_id", flat=True):
        platform.exclude(str(person))
        study.exclusions.get_or_create(person=person)
