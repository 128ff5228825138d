"""A researcher's decisions about one payment: reject it, pay it, mark it as paid, or send it again."""

from decimal import Decimal

from collection.models import Study
from collection.payments.ledger import debts, entries, spending
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.models import NOT_SENT, Decision, Kind, Method, Payment, State, Substate
from collection.payments.paying import bonus_sending
from collection.payments.paying.rules import PayoutAction, next_action
from collection.payments.platforms import PLATFORMS, platform_of
from collection.payments.tasks import request_sync
from collection.recruiters.base import UNDECIDED, SubmissionStatus
from collection.workflow.locking import locked
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown

ALREADY_CHANGED = "This payment has moved on since you opened it. Look at it again."


def may_reject(payment: Payment) -> bool:
    return payment.state in NOT_SENT


def may_pay(payment: Payment) -> bool:
    if payment.state == State.REJECTED:  # A later top-up may have taken a cancelled one's place.
        return payment.kind != Kind.TOP_UP
    waiting = payment.state == State.OWED and payment.kind == Kind.WORK and not payment.decision
    if payment.submission and payment.submission.status == SubmissionStatus.WORKING:
        waiting = False
    return payment.state in (State.HELD, State.FAILED) or (waiting and payment.study.is_on_a_platform)


def may_mark_paid(payment: Payment) -> bool:
    """Not while the platform could still approve the work by itself, and so pay it a second time."""
    if payment.is_bonus_in_flight:
        return payment.state == State.UNKNOWN
    if payment.submission:
        # If a bonus paid it, `late_submissions` keeps the platform from approving it as well.
        may_be_approved = payment.submission.status in (SubmissionStatus.TIMED_OUT, *UNDECIDED)
        pending = may_be_approved and not payment.may_be_among_bonuses
    else:  # With no submission, work stays owed for as long as its author might still submit it.
        pending = payment.study.is_on_a_platform and payment.state == State.OWED
    return payment.state in NOT_SENT and not (payment.kind == Kind.WORK and pending)


def may_send_again(payment: Payment) -> bool:
    return payment.is_bonus_in_flight and payment.state == State.UNKNOWN


def reason_lengths(payment: Payment) -> tuple[int, int]:
    platform = PLATFORMS.get(payment.study.recruiter)
    return platform.rejection_lengths if platform and payment.kind == Kind.WORK else (1, 2000)


def may_undo_paid(payment: Payment) -> bool:
    marked_by_hand = payment.substate == Substate.MARKED_PAID or payment.method == Method.BY_HAND
    return payment.state == State.CONFIRMED and marked_by_hand


def amount_due(payment: Payment) -> Decimal:
    """What paying it now would send. A platform approves the whole reward, even for part of the work."""
    if payment.kind != Kind.WORK or not payment.submission or payment.state == State.CONFIRMED:
        return payment.amount
    action = next_action(SubmissionStatus(payment.submission.status), True, Decision.PAY)
    if action == PayoutAction.SEND_AS_BONUS:
        return payment.earned or payment.amount
    return payment.amount if action == PayoutAction.WAIT else payment.study.reward


def reject(payment: Payment, reason: str, actor: User | None, shown: Shown = NOTHING_SHOWN) -> bool:
    """This and the other decisions return False if they had been made already."""
    least, most = reason_lengths(payment)
    if not least <= len(reason.strip()) <= most:
        raise UserError(f"Give a reason of {least} to {most:,} characters.")
    if payment.state == State.REJECTED:
        return False
    with locked(payment.study_id) as study:
        _check(payment, may_reject(payment), shown)
        if payment.kind == Kind.WORK and not study.is_on_a_platform:
            own = study.payments.filter(person=payment.person)
            debts.cancel_top_ups(study.pk, own, "Some of the work that this was for has been rejected.")
        _decide(payment, State.REJECTED, "reject", actor, decision=Decision.REJECT, reason=reason.strip())
    return True


def pay(payment: Payment, actor: User | None, shown: Shown = NOTHING_SHOWN) -> bool:
    """Pay what is held, waiting or failed, or undo a rejection."""
    if payment.state == State.CONFIRMED or (payment.decision == Decision.PAY and not may_pay(payment)):
        return False
    with locked(payment.study_id) as study:
        _check(payment, may_pay(payment), shown)
        price = entries.priced(study, amount_due(payment))
        if payment.state == State.REJECTED:
            spending.require_budget(study, price["cost"])
        _decide(payment, State.OWED, "pay", actor, decision=Decision.PAY, **price)
    return True


def pay_all_held(study: Study, actor: User | None, shown: Shown = NOTHING_SHOWN) -> int:
    """For the debts that a restore held back, once a researcher has marked those that were paid."""
    if study.is_on_a_platform:
        raise UserError("Decide each of this study's payments on its own page.")
    with locked(study.pk):
        amount = LedgerTotals(study).held
        shown.check(amount_held=amount)
        held = study.payments.filter(state=State.HELD)
        if count := entries.change(study.pk, held, state=State.OWED, note="", decided_by=actor):
            audit.record(actor, "payment.release", study, payments=count, amount=amount)
    return count


def mark_paid(payment: Payment, actor: User | None, shown: Shown = NOTHING_SHOWN) -> bool:
    if payment.state == State.CONFIRMED:
        return False
    _check(payment, may_mark_paid(payment), shown)
    in_doubt = payment.method == Method.BONUS and payment.state in (State.UNKNOWN, State.HELD)
    method = Method.BONUS if in_doubt else Method.BY_HAND
    _decide(payment, State.CONFIRMED, "mark_paid", actor, method=method, substate=Substate.MARKED_PAID)
    return True


def undo_paid(payment: Payment, actor: User | None, shown: Shown = NOTHING_SHOWN) -> bool:
    """Take back `mark_paid`. A bonus that was in doubt is sent only if the platform does not show it."""
    if payment.state != State.CONFIRMED:
        return False
    _check(payment, may_undo_paid(payment), shown)
    state, method = (State.HELD, Method.BONUS) if payment.method == Method.BONUS else (State.OWED, "")
    _decide(payment, state, "undo_paid", actor, method=method, decision="", confirmed_at=None)
    return True


def send_again(payment: Payment, actor: User | None, shown: Shown = NOTHING_SHOWN) -> bool:
    """Only after the platform has had time to show the first attempt, and still does not."""
    _check(payment, may_send_again(payment), shown)
    platform = platform_of(payment.study)
    if not bonus_sending.is_overdue(platform, payment):
        minutes = platform.connection.lag.total_seconds() / 60
        raise UserError(
            f"{platform.name} may still be paying this. Wait {minutes:.0f} minutes from when it was sent."
        )
    audit.record(actor, "payment.send_again", payment, **payment.audit_detail)
    bonus_sending.send_again(platform, payment)
    request_sync(payment.study)
    return True


def _check(payment: Payment, allowed: bool, shown: Shown) -> None:
    """`entries.move` then makes sure that the row is still as it was read."""
    shown.check(state=payment.get_state_display(), amount=amount_due(payment))
    if not allowed:
        raise UserError(ALREADY_CHANGED)


def _decide(payment: Payment, state: State, action: str, actor: User | None, **fields: object) -> None:
    with locked(payment.study_id) as study:
        if not entries.move(payment, state, decided_by=actor, note="", **fields):
            raise UserError(ALREADY_CHANGED)
        audit.record(actor, f"payment.{action}", payment, **payment.audit_detail)
        spending.update_committed(study)
        request_sync(study)
