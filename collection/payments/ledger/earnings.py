"""What people have earned: rejections, bonuses and top-ups included, and work that has no row yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import QuerySet

from collection.models import Assignment, Participant, Study
from collection.payments.ledger import debts
from collection.payments.ledger.totals import ZERO
from collection.payments.models import Kind, Payment, State


@dataclass(frozen=True)
class Pending:
    """Pay for the answers in assignments that have not ended."""

    amount: Decimal
    assignments: int
    last_lease_ends: datetime


def earned_by(study: Study, participants: Sequence[Participant]) -> dict[int, Decimal]:
    """By participant's id."""
    earned = {participant.pk: ZERO for participant in participants}
    ids = {debts.payee(participant): participant.pk for participant in participants}
    for person, amount in _earned(study.payments.filter(person__in=ids)).values_list("person", "amount"):
        earned[ids[person]] += amount
    for assignment in (
        debts.unrecorded(study).filter(participant__in=participants).prefetch_related("payments")
    ):
        earned[assignment.participant_id] += debts.unrecorded_amount(study, assignment)
    return earned


def earned_in(assignment: Assignment) -> Decimal:
    recorded = _earned(assignment.payments.all()).values_list("amount", flat=True)
    return sum(recorded, debts.unrecorded_amount(assignment.study, assignment))


def pending(study: Study) -> Pending | None:
    unfinished = debts.unrecorded(study).filter(ended_at=None, items_done__gt=0).prefetch_related("payments")
    amounts = {each: amount for each in unfinished if (amount := debts.unrecorded_amount(study, each))}
    if not amounts:
        return None
    return Pending(sum(amounts.values(), ZERO), len(amounts), max(each.expires_at for each in amounts))


def _earned(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    """A submission with no work behind it has earned nothing until a researcher decides to pay it."""
    return payments.exclude(state=State.REJECTED).exclude(kind=Kind.WORK, state=State.HELD, assignment=None)
