"""Offering as many places on the platform as there is work, and confirmed money, for."""

from contextlib import suppress

from django.db.models import Count, Q

from collection.models import Assignment, Study
from collection.payments.ledger import spending
from collection.payments.models import Halt
from collection.payments.platforms import recruitment_of
from collection.payments.recruiting import halts
from collection.recruiters.base import ListingState, Platform, Standing
from collection.recruiters.errors import Refused
from collection.workflow import schedule
from collection.workflow.locking import locked
from turnloom_core.foundation.errors import UserError


def affordable(study: Study) -> int:
    """A place can be left part-done, paid for and taken again, so each open one is covered twice."""
    recruitment = recruitment_of(study)
    spare = int(spending.headroom(study) / study.place_cost) - recruitment.vacant - recruitment.working
    return max(spare // 2, 0)


def adjust(study: Study, platform: Platform, standing: Standing) -> None:
    if standing.state == ListingState.UNCLEAR:
        raise UserError(
            f"{platform.name} gives the study a status that Turnloom does not know. "
            "Its places are left as they are until that passes."
        )
    recruitment = recruitment_of(study)
    halts.note(recruitment, standing)
    with locked(study.pk) as fresh:
        wanted = schedule.places_wanted(fresh)
        overdrawn = spending.headroom(fresh) < 0
        inside = fresh.assignments.filter(state=Assignment.State.WORKING).count()
    on_their_way = max(standing.working - inside, 0)
    if fresh.state == Study.State.CLOSED:
        halts.stop(recruitment, platform, standing)
    elif not wanted or overdrawn:
        if wanted:
            _pause_if_short_of_money(study, standing)
        # Where the work is only all handed out, a returned place may as well find a taker at once.
        waits_for_returns = fresh.state == Study.State.OPEN and not (
            standing.vacant or overdrawn or fresh.is_collected
        )
        if platform.closes_when_full or not waits_for_returns:
            _pause(study, platform, standing)
    elif standing.state == ListingState.UNPUBLISHED:
        recruitment.update(offering=True)
        platform.publish()
    elif recruitment.halt != Halt.THERE:
        _offer(study, platform, standing, wanted - on_their_way)


def _offer(study: Study, platform: Platform, standing: Standing, wanted: int) -> None:
    vacant = standing.vacant
    try:
        vacant += _add_places(study, platform, standing, wanted)
    finally:
        if not vacant and platform.closes_when_full:
            _pause(study, platform, standing)
    if vacant and wanted > 0 and standing.state == ListingState.PAUSED:
        halts.resume(recruitment_of(study), platform)


def _add_places(study: Study, platform: Platform, standing: Standing, wanted: int) -> int:
    revived = _revived(standing)
    needed = max(wanted - standing.vacant, min(revived, 1))
    if not needed:
        return 0
    if more := _reserve(study, standing, needed, revived):
        recruitment_of(study).update(offering=True)
        platform.add_places(standing.places, more)
        if standing.state == ListingState.CLOSED:
            halts.mark(recruitment_of(study), Halt.NONE)
    elif revived or not standing.vacant:
        _pause_if_short_of_money(study, standing)
    return more


def _revived(standing: Standing) -> int:
    """Only a rise in places reopens a stopped study, and its old vacant places open with it."""
    return standing.vacant if standing.state == ListingState.CLOSED else 0


def _reserve(study: Study, standing: Standing, needed: int, revived: int = 0) -> int:
    """Count the new places as vacant before they open, so that a bonus cannot take the same money."""
    with locked(study.pk) as fresh:
        more = max(min(needed, affordable(fresh) - revived), 0)
        if more:
            recruitment_of(study).update(places=standing.places + more, vacant=standing.vacant + more)
    return more


def _pause_if_short_of_money(study: Study, standing: Standing) -> None:
    """There is work, but no place can be offered. People at work may yet leave some of their money."""
    if standing.working:
        return
    with locked(study.pk) as fresh:
        recruitment = recruitment_of(fresh)
        covers = recruitment.vacant + 2 * (_revived(standing) + 1)
        missing = covers * fresh.place_cost - spending.headroom(fresh)
        if missing > 0 and fresh.state == Study.State.OPEN:
            recruitment.update(amount_needed=spending.limit(fresh, recruitment) + missing)
            fresh.state, fresh.paused_by = Study.State.PAUSED, Study.Pause.BUDGET


def _pause(study: Study, platform: Platform, standing: Standing) -> None:
    """A full listing gets a spare place, so that only a stop can close it when its people finish."""
    recruitment = recruitment_of(study)
    halts.pause(recruitment, platform, standing)
    would_close = platform.closes_when_full and standing.working and not standing.vacant
    if would_close and recruitment.halt == Halt.PAUSED and _reserve(study, standing, 1):
        with suppress(Refused):  # Without the place, a closing is left to the researcher to explain.
            halts.add_spare_place(recruitment, platform, standing)


def exclude_finished_people(study: Study, platform: Platform) -> None:
    if platform.limits_visits:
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
