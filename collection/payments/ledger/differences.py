"""Where the ledger and the platform's own record disagree. What is reconciled is not read again."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Round

from collection.models import Study
from collection.payments.ledger.totals import LedgerTotals, money_sum
from collection.payments.models import (
    IN_FLIGHT,
    SUBMITTED_AFTER_PAYMENT,
    UNPAID,
    Decision,
    Kind,
    Method,
    Payment,
    State,
    Submission,
)
from collection.recruiters.base import UNDECIDED, SubmissionStatus
from collection.workflow.locking import locked

APPROVED = Q(submission__status=SubmissionStatus.APPROVED)
IN_REVIEW = Q(submission__status=SubmissionStatus.SUBMITTED)
REJECTED = Q(submission__status=SubmissionStatus.REJECTED)
SUBMITTED = APPROVED | IN_REVIEW
PAID_BY_APPROVAL = Q(state=State.CONFIRMED, method=Method.APPROVAL)
# A payment is shown with the first explanation whose condition it meets.
RULES = {
    "Confirmed here, but no longer approved on the platform.": PAID_BY_APPROVAL & ~APPROVED,
    "Paid by other means, and also submitted. An approval pays it twice.": SUBMITTED_AFTER_PAYMENT,
    "Rejected here, but approved and paid on the platform.": Q(decision=Decision.REJECT) & APPROVED,
    "Rejected here, but not yet on the platform.": Q(state=State.REJECTED) & IN_REVIEW,
    "Submitted on the platform, with no work on record here.": Q(assignment=None) & SUBMITTED,
    "Work is on record here, but it was rejected on the platform.": Q(state__in=UNPAID) & REJECTED,
    "Work is on record here, but it has not been submitted on the platform.": Q(state__in=UNPAID)
    & ~SUBMITTED,
}


@dataclass(frozen=True)
class Difference:
    person: str
    status: str
    explanation: str
    payment_id: int | None = None


def unreconciled(study: Study) -> QuerySet[Submission]:
    return study.submissions.filter(reconciled=False)


def unreconciled_payments(study: Study) -> QuerySet[Payment]:
    return Payment.objects.filter(submission__study=study, submission__reconciled=False)


def count_unlisted(study: Study) -> int:
    """Unpaid work that the platform does not list. Unpaid work that it does list is always unreconciled."""
    listed = unreconciled_payments(study).filter(kind=Kind.WORK, state__in=UNPAID)
    return LedgerTotals(study).total("rows", UNPAID, kind=Kind.WORK) - listed.count()


def differences(study: Study) -> list[Difference]:
    work = _in_work(unreconciled_payments(study)).values_list("person", "submission__status", "why", "pk")
    bonuses = _in_bonuses(unreconciled(study)).values_list("person", "status", "bonus_total", "ours")
    # Sorted here: asked for an order, PostgreSQL may walk the whole ledger to save sorting a few rows.
    return [Difference(*row) for row in sorted(work, key=lambda row: row[-1])] + [
        Difference(person, status, f"The platform shows {theirs} in bonuses; the ledger has {ours:.2f}.")
        for person, status, theirs, ours in bonuses.order_by("pk")
    ]


def reconcile(study: Study) -> None:
    """Mark as reconciled the submissions that are decided, and on which the two records agree."""
    decided = unreconciled(study).exclude(status__in=UNDECIDED)
    if not decided.exists():
        return
    own = Payment.objects.filter(submission=OuterRef("pk"))
    with locked(study.pk):
        decided.filter(
            ~Q(status=SubmissionStatus.APPROVED) | Exists(own),
            ~Exists(own.filter(state__in=UNPAID)),
            ~Exists(_in_work(own)),
            ~Q(pk__in=_in_bonuses(unreconciled(study)).values("pk")),
        ).update(reconciled=True)


def _in_work(payments: QuerySet[Payment]) -> QuerySet[Any]:
    explanation = Case(*(When(rule, then=Value(text)) for text, rule in RULES.items()))
    return payments.filter(kind=Kind.WORK).annotate(why=explanation).filter(why__isnull=False)


def _in_bonuses(submissions: QuerySet[Submission]) -> QuerySet[Any]:
    as_bonus = Q(payments__method=Method.BONUS)
    read = submissions.filter(bonus_total__isnull=False).annotate(
        # SQLite adds in binary fractions.
        ours=Round(money_sum("payments__amount", as_bonus & Q(payments__state=State.CONFIRMED)), 2),
        in_flight=Count("payments", filter=as_bonus & Q(payments__state__in=IN_FLIGHT)),
    )
    return read.filter(in_flight=0).exclude(
        Q(ours=F("bonus_total")) | Q(ours=Round(F("bonus_total") - F("adjustment"), 2))
    )
