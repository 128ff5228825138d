"""Reading the platform's record and acting on it. Safe to repeat, and to kill at any point."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from collection.models import Study
from collection.payments.ledger import debts, differences, spending
from collection.payments.models import Recruitment
from collection.payments.paying import bonus_sending, late_submissions, payouts
from collection.payments.platforms import platform_of, recruitment_of
from collection.payments.recruiting import places, rewards, submissions
from collection.recruiters.base import AlreadyRead, ListingState, Snapshot
from collection.studies import lifecycle
from collection.workflow import schedule
from turnloom_core.foundation.errors import UserError

IDLE_POLL = timedelta(hours=1)


def sync(study_id: int) -> None:
    """A problem is shown to the researcher, and the next pass tries again."""
    study = Study.objects.select_related("recruitment").get(pk=study_id)
    recruitment, platform, read_at = recruitment_of(study), platform_of(study), timezone.now()
    if recruitment.is_offline:
        return
    # Editing the study cannot lower what the platform charges.
    if study.fee_percent < recruitment.fee_percent:
        lifecycle.update_study(study, fee_percent=recruitment.fee_percent)
    try:
        snapshot = platform.snapshot(submissions.already_read(study))
    except UserError as error:
        debts.record_work(study)
        recruitment.update(problem=str(error), idle=False)
        return
    unlisted_before = submissions.unlisted_cutoff(platform, snapshot, read_at)
    _store_snapshot(study, snapshot, unlisted_before)
    # Decided before acting, so that a sync that changes anything is followed by another.
    idle = _is_idle(study, snapshot)
    # Neither a refused place nor a refused payment may hold up the other.
    problems = [
        _problem_in(lambda: places.adjust(study, platform, snapshot)),
        _problem_in(payouts.PayoutRun(study, platform, unlisted_before).pay_due),
        _problem_in(lambda: places.exclude_finished_people(study, platform)),
        _problem_in(lambda: late_submissions.prevent_second_payments(study, platform)),
    ]
    spending.update_committed(study)
    differences.reconcile(study)
    problem = " ".join(dict.fromkeys(filter(None, problems)))
    recruitment.update(problem=problem, synced_at=read_at, idle=idle and not problem)


def _store_snapshot(study: Study, snapshot: Snapshot, unlisted_before: datetime) -> None:
    rewards.apply_raise(study, snapshot.reward)
    submissions.store(study, snapshot.submissions)
    submissions.release_dropouts(study, unlisted_before)
    debts.record_work(study)
    submissions.match_debts(study)
    vacant = 0 if snapshot.state == ListingState.CLOSED else snapshot.vacant
    recruitment_of(study).update(
        places=snapshot.places, vacant=vacant, working=snapshot.working, offering=_is_offering(snapshot)
    )


def _is_offering(snapshot: Snapshot) -> bool:
    """The place of someone at work is offered again if they leave."""
    running = snapshot.state in (ListingState.OPEN, ListingState.UNCLEAR)
    return running and bool(snapshot.vacant or snapshot.working)


def _problem_in(step: Callable[[], None]) -> str:
    try:
        step()
    except UserError as error:
        return str(error)
    return ""


def _is_idle(study: Study, snapshot: Snapshot) -> bool:
    return not (
        _is_offering(snapshot)
        or snapshot.working
        or debts.unrecorded(study).exists()
        or payouts.in_progress(study).exists()
    )


def is_due(recruitment: Recruitment) -> bool:
    if not recruitment.idle or recruitment.synced_at is None:
        return True
    return recruitment.synced_at + IDLE_POLL < timezone.now() or schedule.places_wanted(recruitment.study) > 0


def read_in_full(study: Study, on_progress: Callable[[int, int], None]) -> None:
    """Finds what a sync skips: bonuses paid, and old decisions changed, on the platform's site."""
    platform = platform_of(study)
    submissions.store(study, platform.snapshot(AlreadyRead()).submissions)
    rows = list(study.submissions.all())
    for done, submission in enumerate(rows):
        on_progress(done, len(rows))
        bonus_sending.read_bonuses(platform, submission)
    differences.reconcile(study)
