"""Adding and changing payments. The running totals move in the same transaction, under the study's lock."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from django.db.models import Model, QuerySet
from django.utils import timezone

from collection.models import Study
from collection.payments.models import (
    NEEDS_A_PERSON,
    UNPAID,
    Balance,
    Kind,
    Payment,
    State,
    Submission,
    Tally,
)
from collection.workflow.locking import locked

T = TypeVar("T")
BATCH = 500


class Entry(NamedTuple):
    """What the totals count of a payment, named as its columns are."""

    person: str
    kind: str
    state: str
    method: str
    amount: Decimal
    cost: Decimal
    assignment__cost: Decimal | None


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def new_payment(study: Study, key: str, kind: Kind, amount: Decimal, **fields: Any) -> Payment:
    return Payment(
        study=study, key=key, kind=kind, currency=study.currency, **priced(study, amount), **fields
    )


def priced(study: Study, amount: Decimal) -> dict[str, Decimal]:
    return {"amount": amount, "cost": study.with_fees(amount)}


def add(study_id: int, payments: Sequence[Payment]) -> None:
    with locked(study_id):
        ids = [payment.pk for payment in Payment.objects.bulk_create(payments, batch_size=BATCH)]
        _count(study_id, ids, before=Counter())


def change(study_id: int, rows: QuerySet[Payment], **fields: object) -> int:
    """Like `rows.update`."""
    with locked(study_id):
        ids = list(rows.values_list("pk", flat=True))
        before = _entries(ids)
        for batch in batches(ids):
            Payment.objects.filter(pk__in=batch).update(**fields)
        _count(study_id, ids, before)
    return len(ids)


def move(payment: Payment, state: str, **fields: object) -> bool:
    """Change the row only if nobody has moved it since it was read. Whoever wins may act on it."""
    if state == State.CONFIRMED:
        fields = {"confirmed_at": timezone.now(), "note": "", **fields}
    if state != payment.state:
        fields = {"stage": "", **fields}
    fields["state"] = state
    as_read = Payment.objects.filter(
        pk=payment.pk, state=payment.state, sent_at=payment.sent_at, decision=payment.decision
    )
    if all(getattr(payment, name) == value for name, value in fields.items()):
        return as_read.exists()
    if not change(payment.study_id, as_read, **fields):
        return False
    for name, value in fields.items():
        setattr(payment, name, value)
    return True


def recount(study: Study) -> None:
    """Build the totals from nothing, for rows that were loaded straight into the table."""
    with locked(study.pk):
        study.tallies.all().delete()
        study.balances.all().delete()
        _count(study.pk, list(study.payments.values_list("pk", flat=True)), before=Counter())


def _entries(ids: Sequence[int]) -> Counter[Entry]:
    rows = (Payment.objects.filter(pk__in=batch).values_list(*Entry._fields) for batch in batches(ids))
    return Counter(Entry(*row) for batch in rows for row in batch)


def _count(study_id: int, ids: Sequence[int], before: Counter[Entry]) -> None:
    for batch in batches(ids):
        changed = Payment.objects.filter(pk__in=batch).values("submission")
        Submission.objects.filter(pk__in=changed).update(reconciled=False)
    gains = _entries(ids)
    gains.subtract(before)
    if any(gains.values()):
        _count_by_sort(study_id, gains)
        _count_by_person(study_id, gains)


def _count_by_sort(study_id: int, gains: Counter[Entry]) -> None:
    tallies = {(each.kind, each.state, each.method): each for each in Tally.objects.filter(study=study_id)}
    for entry, rows in gains.items():
        sort = (entry.kind, entry.state, entry.method)
        if sort not in tallies:
            tallies[sort] = Tally(study_id=study_id, kind=entry.kind, state=entry.state, method=entry.method)
        tallies[sort].rows += rows
        tallies[sort].amount += rows * entry.amount
        tallies[sort].cost += rows * entry.cost
        tallies[sort].reserved += rows * (entry.assignment__cost or 0)
    _save(Tally, list(tallies.values()), "rows", "amount", "cost", "reserved")


def _count_by_person(study_id: int, gains: Counter[Entry]) -> None:
    people = list({entry.person for entry in gains})
    stored = (
        Balance.objects.filter(study=study_id, person__in=batch).order_by() for batch in batches(people)
    )
    balances = {each.person: each for batch in stored for each in batch}
    for entry, rows in gains.items():
        if entry.person not in balances:
            balances[entry.person] = Balance(study_id=study_id, person=entry.person)
        balance = balances[entry.person]
        balance.rows += rows
        balance.waiting += rows * (entry.state in NEEDS_A_PERSON)
        balance.unpaid += rows * entry.amount * (entry.state in UNPAID)
        balance.paid += rows * entry.amount * (entry.state == State.CONFIRMED)
    _save(Balance, list(balances.values()), "rows", "waiting", "unpaid", "paid")


def _save(model: type[Model], rows: Sequence[Model], *totals: str) -> None:
    model._default_manager.bulk_create(
        rows, batch_size=BATCH, update_conflicts=True, unique_fields=["id"], update_fields=totals
    )
