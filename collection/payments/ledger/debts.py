"""Recording what people have earned."""

from decimal import Decimal

from django.db.models import QuerySet
from django.utils import timezone

from collection.models import Assignment, Participant, Study
from collection.payments.ledger import entries
from collection.payments.ledger.totals import ZERO
from collection.payments.models import NOT_SENT, UNPAID, Decision, Kind, Payment, State
from collection.payments.platforms import recruitment_of
from collection.workflow import assignments
from collection.workflow.locking import locked

RESTORED = "This comes from a restored backup, and may have been paid since. Check your own records."


def work_key(external_id: str, person: str) -> str:
    return f"work:{external_id}:{person}"


def payee(participant: Participant) -> str:
    """The id that the ledger knows a person by."""
    return participant.platform_id or participant.pseudonym


def unrecorded(study: Study) -> QuerySet[Assignment]:
    """The assignments that may still add to the ledger."""
    return study.assignments.filter(in_ledger=False).exclude(state=Assignment.State.ENDED, earned=0)


def unrecorded_amount(study: Study, assignment: Assignment) -> Decimal:
    """What the assignment has earned so far, beyond its rows in the ledger."""
    earned = assignment.earned if assignment.ended_at else assignments.earnings(study, assignment)
    return max(earned - sum(payment.amount for payment in assignment.payments.all()), ZERO)


def record_work(study: Study) -> None:
    """Add a row for what each ended assignment earned.

    A closed study that pays by sheet owes unfinished work too. Someone who then finishes the item that they
    hold gets a second row for it.
    """
    due = study.assignments.filter(in_ledger=False).order_by("pk")
    if study.is_on_a_platform or study.state != Study.State.CLOSED:
        due = due.filter(ended_at__isnull=False)
    for batch in entries.batches(list(due.values_list("pk", flat=True))):
        with locked(study.pk):
            rows = Assignment.objects.filter(pk__in=batch, in_ledger=False).order_by("pk")
            loaded = rows.select_related("participant").prefetch_related("payments")
            _record(study, [_debt(study, each) for each in loaded if unrecorded_amount(study, each)])
            rows.exclude(ended_at=None).update(in_ledger=True)


def _record(study: Study, debts: list[Payment]) -> None:
    new = {debt.key: debt for debt in debts}
    # The row exists already if the platform reported the submission before any work was done in it.
    for pk, key in study.payments.filter(key__in=new).values_list("pk", "key"):
        entries.change(study.pk, Payment.objects.filter(pk=pk), assignment=new.pop(key).assignment)
    entries.add(study.pk, list(new.values()))


def _debt(study: Study, assignment: Assignment) -> Payment:
    person = payee(assignment.participant)
    external_id = assignment.external_id if study.is_on_a_platform else ""
    key = (
        work_key(external_id, person)
        if external_id
        else f"work:{assignment.pk}:{len(assignment.payments.all())}"
    )
    amount = unrecorded_amount(study, assignment)
    debt = entries.new_payment(
        study, key, Kind.WORK, amount, person=person, external_id=external_id, assignment=assignment
    )
    restored_at = recruitment_of(study).restored_at
    if restored_at and assignment.started_at < restored_at and not study.is_on_a_platform:
        debt.state, debt.note = State.HELD, RESTORED
    return debt


def cancel_top_ups(study_id: int, among: QuerySet[Payment], why: str) -> None:
    """Cancel the unsent top-ups, because the pay that they were worked out from has changed."""
    unsent = among.filter(kind=Kind.TOP_UP, state__in=NOT_SENT)
    entries.change(study_id, unsent, state=State.REJECTED, note=f"{why} Top up again if more is due.")


def after_restore() -> None:
    """An old backup does not know what has been paid since, so nothing in it is taken to be unpaid.

    Where there is a platform, its record is read before anything is sent. Elsewhere a person must look.
    """
    for study in Study.objects.filter(launched_at__isnull=False):
        recruitment_of(study).update(restored_at=timezone.now(), idle=False)
        if study.is_on_a_platform:
            entries.change(
                study.pk, study.payments.filter(state__in=UNPAID, decision=Decision.PAY), decision=""
            )
        else:
            entries.change(study.pk, study.payments.filter(state=State.OWED), state=State.HELD, note=RESTORED)
