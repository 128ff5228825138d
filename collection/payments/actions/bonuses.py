"""Paying a bonus on top of the pay for work."""

from decimal import Decimal

from collection.models import Study
from collection.payments.ledger import entries, spending
from collection.payments.ledger.totals import ZERO
from collection.payments.models import BONUS_GIVEN, UNPAID, Kind, Payment
from collection.payments.tasks import request_sync
from collection.recruiters.base import SubmissionStatus
from collection.workflow.locking import locked
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError


def may_give_bonus(work: Payment) -> bool:
    """Not in place of an unpaid time-out's reward, which the platform can still pay as well."""
    timed_out = work.submission is not None and work.submission.status == SubmissionStatus.TIMED_OUT
    return work.kind == Kind.WORK and not (timed_out and work.state in UNPAID)


def give_bonus(work: Payment, amount: Decimal, message: str, nonce: str, actor: User | None) -> bool:
    """`nonce` comes with the form, so sending the form twice gives one bonus. False the second time."""
    if not may_give_bonus(work):
        raise UserError("A bonus cannot be added to this payment. Settle the work that it is for first.")
    with locked(work.study_id) as study:
        key = f"bonus:{work.pk}:{nonce}"
        if given := study.payments.filter(key=key).first():
            if (given.amount, given.message) != (amount, message):
                raise UserError(
                    f"That form already gave a bonus of {given.amount}. For another, send it again."
                )
            return False
        bonus = new_bonus(study, work, key, Kind.BONUS, amount, message)
        add_bonuses(study, [bonus], actor)
        audit.record(actor, BONUS_GIVEN, bonus, **bonus.audit_detail, reason=message)
    return True


def new_bonus(study: Study, work: Payment, key: str, kind: Kind, amount: Decimal, message: str) -> Payment:
    owner = {"person": work.person, "external_id": work.external_id, "submission_id": work.submission_id}
    return entries.new_payment(study, key, kind, amount, message=message, **owner)


def add_bonuses(study: Study, rows: list[Payment], actor: User | None) -> None:
    """Call it under the study's lock."""
    spending.require_budget(study, sum((row.cost for row in rows), ZERO))
    for row in rows:
        row.decided_by = actor
    entries.add(study.pk, rows)
    spending.update_committed(study)
    request_sync(study)
