"""What people have earned: rejections, bonuses and top-ups included, and work that has no row yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import QuerySet

from collection.models import Assignment, Participant, Study
from collection.payments.ledger import debts
from collection.payments.ledger.totals import NOTHING
from collection.payments.models import Kind, Payment, State
from collection.workflow import assignments


@dataclass(frozen=True)
class Pending:
    """Pay for the answers in sittings that have not ended."""

    amount: Decimal
    sittings: int
    last_lease_ends: datetime


def earned_by(study: Study, participants: Sequence[Participant]) -> dict[int, Decimal]:
    """By participant's id, in two queries."""
    earned = {participant.pk: NOTHING for participant in participants}
    ids = {debts.payee(participant): participant.pk for participant in participants}
    for person, amount in _earned(study.payments.filter(person__in=ids)).values_list("person", "amount"):
        earned[ids[person]] += amount
    for assignment in debts.awaited(study).filter(participant__in=participants):
        earned[assignment.participant_id] += _so_far(study, assignment)
    return earned


def earned_in(assignment: Assignment) -> Decimal:
    """For one sitting's work."""
    payment = Payment.objects.filter(assignment=assignment).first()
    if payment is None:
        return _so_far(assignment.study, assignment)
    return NOTHING if payment.state == State.REJECTED else payment.amount


def pending(study: Study) -> Pending | None:
    unfinished = study.assignments.filter(state__in=(Assignment.State.WORKING, Assignment.State.LAPSED))
    sittings = list(unfinished.filter(items_done__gt=0))
    amount = sum((_so_far(study, each) for each in sittings), NOTHING)
    return Pending(amount, len(sittings), max(each.expires_at for each in sittings)) if amount else None


def _earned(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    """A submission with no work behind it has earned nothing until a person says so."""
    return payments.exclude(state=State.REJECTED).exclude(kind=Kind.WORK, state=State.HELD, assignment=None)


def _so_far(study: Study, assignment: Assignment) -> Decimal:
    return assignment.earned if assignment.ended_at else assignments.earnings(study, assignment)
