"""Keeping the study's budget in step with its ledger."""

from decimal import Decimal

from django.db.models import Count, Q

from collection.models import Assignment, Study
from collection.models.studies import CENT
from collection.payments.ledger import debts
from collection.payments.ledger.differences import IN_REVIEW, unreconciled_payments
from collection.payments.ledger.totals import ZERO, LedgerTotals, money_sum
from collection.payments.models import NOT_SENT, SUBMITTED_AFTER_PAYMENT, Kind, Payment, Recruitment, State
from collection.payments.platforms import recruitment_of
from collection.recruiters.base import MAYBE_WORKING
from collection.workflow.locking import locked
from turnloom_core.foundation.errors import UserError


def update_committed(study: Study) -> None:
    """Make `Study.committed` follow the ledger, with its bonuses, rejections and whole rewards for parts."""
    with locked(study.pk) as fresh:
        # A debt stands even if the budget has no room for it. `remaining_budget` then opens no more places.
        fresh.committed = min(total_cost(fresh), fresh.budget)


def total_cost(study: Study) -> Decimal:
    """The ledger, and what assignments that are not in it yet have reserved. Call it under the lock."""
    reserved = debts.unrecorded(study).aggregate(cost=money_sum("cost"))["cost"]
    return (_ledger_cost(study) + _rest_if_timed_out(study) + reserved).quantize(CENT)


def _ledger_cost(study: Study) -> Decimal:
    """Leaves out the rows for unfinished work, which the assignments' own reserves cover."""
    unfinished = Payment.objects.filter(assignment__in=debts.unrecorded(study))
    return LedgerTotals(study).cost - unfinished.aggregate(cost=money_sum("cost"))["cost"]


def _rest_if_timed_out(study: Study) -> Decimal:
    """Someone who stopped part-way may time out instead of returning, and is then approved in full."""
    parts = unreconciled_payments(study).filter(
        kind=Kind.WORK, state__in=NOT_SENT, submission__status__in=MAYBE_WORKING, amount__lt=study.reward
    )
    return sum((study.place_cost - cost for cost in parts.values_list("cost", flat=True)), ZERO)


def remaining_budget(study: Study) -> Decimal:
    """What may still be spent if every place on offer is taken and finished. Call it under the lock."""
    # Read again, since the study's own copy may be from before the lock was taken.
    recruitment = Recruitment.objects.get(pk=recruitment_of(study).pk)
    # Until the platform has taken a rejection, it may yet approve the work by itself.
    not_yet_rejected = Q(state=State.REJECTED, kind=Kind.WORK) & IN_REVIEW
    at_risk = unreconciled_payments(study).aggregate(
        cost=money_sum("cost", not_yet_rejected), late=Count("pk", filter=SUBMITTED_AFTER_PAYMENT)
    )
    at_work = Q(state=Assignment.State.WORKING)
    unrecorded = debts.unrecorded(study).aggregate(
        working=Count("pk", filter=at_work), cost=money_sum("cost", ~at_work)
    )
    places = recruitment.vacant + max(recruitment.working, unrecorded["working"]) + at_risk["late"]
    promised = _ledger_cost(study) + at_risk["cost"] + unrecorded["cost"] + places * study.place_cost
    return (limit(study, recruitment) - promised).quantize(CENT)


def limit(study: Study, recruitment: Recruitment) -> Decimal:
    return min(study.budget, recruitment.confirmed_amount) if recruitment.published_at else study.budget


def require_budget(study: Study, cost: Decimal) -> None:
    if (missing := cost - remaining_budget(study)) > 0:
        confirm = ", and confirm it on the study's Overview" if study.is_on_a_platform else ""
        raise UserError(f"That would pass the budget. Raise it by {missing} {study.currency}{confirm}.")
