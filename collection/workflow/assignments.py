"""An assignment's lease and its money, from the moment it is reserved to the moment it is owed."""

from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal

from django.utils import timezone

from collection.models import Assignment, Item, Study
from collection.models.studies import CENT
from collection.workflow import budget, schedule
from collection.workflow.locking import locked

State, Ending = Assignment.State, Assignment.Ending
RESUMABLE_FOR = timedelta(days=1)
PROGRESS_FIELDS = ("items_done", "skips", "seconds_worked", "expires_at")


def renew(study: Study, assignment: Assignment) -> None:
    assignment.expires_at = timezone.now() + timedelta(seconds=study.lease_seconds)


def reserve(study: Study, assignment: Assignment) -> bool:
    """Hold a whole reward for a new or lapsed assignment, if the budget has it."""
    if not budget.affords(study, study.place_cost - assignment.cost):
        return False
    assignment.state = State.WORKING
    _commit_cost(study, assignment)
    renew(study, assignment)
    assignment.save(update_fields=["cost", "state", "expires_at"] if assignment.pk else None)
    return True


def end(study: Study, assignment: Assignment, ending: Assignment.Ending) -> None:
    assignment.state, assignment.ending, assignment.ended_at = State.ENDED, ending, timezone.now()
    _settle(study, assignment)
    schedule.advance(study)


def end_for_lack_of_work(study: Study, assignment: Assignment) -> None:
    """Only invited people and a platform's are paid just for coming, since others could come repeatedly."""
    invited = study.recruiter == Study.Recruiter.LINK and assignment.participant.platform_id
    is_owed = assignment.items_done or invited or study.is_on_a_platform
    end(study, assignment, Ending.NO_WORK if is_owed else Ending.TOO_LATE)


def release(assignment: Assignment, ending: Assignment.Ending = Ending.ABANDONED) -> None:
    """End an assignment that will not be finished. What was done of it is still owed."""
    with locked(assignment.study_id) as study:
        assignment.refresh_from_db()
        if assignment.state != State.ENDED:
            end(study, assignment, ending)


def lapse_overdue(study: Study) -> bool:
    """Take back the slots and the reserved money of people whose time is up. Say whether there were any."""
    overdue = Assignment.objects.filter(study=study.pk, state=State.WORKING, expires_at__lt=timezone.now())
    for assignment in overdue:
        assignment.state = State.LAPSED
        _settle(study, assignment)
    return bool(overdue)


def sweep(study_id: int) -> None:
    """Lapse overdue assignments, end abandoned ones, and advance the study's schedule."""
    with locked(study_id) as study:
        lapse_overdue(study)
        given_up = study.assignments.filter(state=State.LAPSED)
        if study.state != Study.State.CLOSED:
            given_up = given_up.filter(expires_at__lt=timezone.now() - RESUMABLE_FOR)
        for assignment in given_up:
            end(study, assignment, Ending.ABANDONED)
        schedule.advance(study)


def reprice(study: Study) -> None:
    """After a change of fee, hold what the unfinished assignments will now cost."""
    for assignment in study.assignments.filter(state__in=[State.WORKING, State.LAPSED]):
        _commit_cost(study, assignment)
        assignment.save(update_fields=["cost"])


def release_item(assignment: Assignment) -> None:
    if item := assignment.held_item():
        if item.dialogue:
            item.dialogue.open_slot = item.position
            item.dialogue.save(update_fields=["open_slot"])
        item.state = Item.State.LAPSED
        item.save(update_fields=["state"])


def _settle(study: Study, assignment: Assignment) -> None:
    if not assignment.is_complete:
        release_item(assignment)
    assignment.earned = earnings(study, assignment)
    _commit_cost(study, assignment)
    assignment.save(update_fields=[*PROGRESS_FIELDS, "state", "ending", "ended_at", "earned", "cost"])


def earnings(study: Study, assignment: Assignment) -> Decimal:
    """Every answered item pays the same, whatever it said and whatever others make of it."""
    if assignment.is_complete and not study.pays_by_item:
        return study.reward
    paid_for_coming = assignment.ending == Ending.NO_WORK and not assignment.skips
    items = max(assignment.items_done, int(paid_for_coming))
    return (study.reward * items / study.items_per_assignment).quantize(CENT, ROUND_HALF_UP)


def _commit_cost(study: Study, assignment: Assignment) -> None:
    """Commit the most that the assignment can now cost. The ledger later returns what is not paid."""
    # Part work that times out on Prolific is approved in full, and a newcomer may take its place at once.
    may_time_out = study.recruiter == Study.Recruiter.PROLIFIC and assignment.earned
    whole = assignment.state == State.WORKING or may_time_out
    cost = study.with_fees(study.reward if whole else assignment.earned)
    study.committed += cost - assignment.cost
    assignment.cost = cost
