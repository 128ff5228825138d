"""Adding and changing payments. The running totals move in the same transaction, under the study's lock."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, TypeVar

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from collection.models import Study
from collection.payments.ledger.totals import count_totals, money_sum
from collection.payments.models import NEEDS_ATTENTION, UNPAID, Balance, Kind, Payment, State, Submission
from collection.workflow.locking import locked
from collection.workflow.totals import recounting

T = TypeVar("T")
BATCH = 500


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def new_payment(study: Study, key: str, kind: Kind, amount: Decimal, **fields: Any) -> Payment:
    return Payment(
        study=study, key=key, kind=kind, currency=study.currency, **priced(study, amount), **fields
    )


def priced(study: Study, amount: Decimal) -> dict[str, Decimal]:
    return {"amount": amount, "cost": study.with_fees(amount)}


def add(study_id: int, payments: Sequence[Payment]) -> None:
    for batch in batches(payments):
        with _summing(study_id, Payment.objects.filter(study=study_id, key__in=[each.key for each in batch])):
            Payment.objects.bulk_create(batch)


def change(study_id: int, rows: QuerySet[Payment], **fields: object) -> int:
    """Like `rows.update`."""
    with locked(study_id):
        ids = list(rows.values_list("pk", flat=True))
        for batch in batches(ids):
            with _summing(study_id, payments := Payment.objects.filter(pk__in=batch)):
                payments.update(**fields)
    return len(ids)


def move(payment: Payment, state: str, **fields: object) -> bool:
    """Change the row unless someone else has changed its state since it was read. Say whether it did."""
    if state == State.CONFIRMED:
        fields = {"confirmed_at": timezone.now(), "note": "", **fields}
    if state != payment.state:
        fields = {"substate": "", **fields}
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


@contextmanager
def _summing(study_id: int, payments: QuerySet[Payment]) -> Iterator[None]:
    """Keep the totals and balances in step with whatever the block does to these payments."""
    with locked(study_id) as study, recounting(study.payment_totals, lambda: count_totals(payments)):
        yield
        update_balances(study_id, payments)
        Submission.objects.filter(pk__in=payments.values("submission")).update(reconciled=False)


def update_balances(study_id: int, changed: QuerySet[Payment]) -> None:
    sums = {
        "rows": Count("pk"),
        "waiting": Count("pk", filter=Q(state__in=NEEDS_ATTENTION)),
        "unpaid": money_sum("amount", Q(state__in=UNPAID)),
        "paid": money_sum("amount", Q(state=State.CONFIRMED)),
    }
    payments = Payment.objects.filter(study=study_id, person__in=changed.values("person"))
    balances = [Balance(study_id=study_id, **each) for each in payments.values("person").annotate(**sums)]
    Balance.objects.bulk_create(
        balances, BATCH, update_conflicts=True, unique_fields=["study", "person"], update_fields=list(sums)
    )
