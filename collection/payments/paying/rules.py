"""What to do about a submission, given its status on the platform and our own record of the work."""

from enum import Enum, auto

from collection.payments.models import Decision
from collection.recruiters.base import SubmissionStatus


class PayoutAction(Enum):
    WAIT = auto()
    APPROVE = auto()
    CONFIRM = auto()
    SEND_AS_BONUS = auto()
    ASK = auto()
    REJECT = auto()
    CANCEL = auto()


# By the platform's status: when work is on record, when none is, and when a researcher has said to pay.
ACTIONS = {
    SubmissionStatus.WORKING: (PayoutAction.WAIT, PayoutAction.WAIT, PayoutAction.WAIT),
    SubmissionStatus.SUBMITTED: (PayoutAction.APPROVE, PayoutAction.ASK, PayoutAction.APPROVE),
    SubmissionStatus.APPROVED: (PayoutAction.CONFIRM, PayoutAction.CONFIRM, PayoutAction.CONFIRM),
    SubmissionStatus.REJECTED: (PayoutAction.ASK, PayoutAction.CANCEL, PayoutAction.APPROVE),
    SubmissionStatus.RETURNED: (PayoutAction.SEND_AS_BONUS, PayoutAction.CANCEL, PayoutAction.SEND_AS_BONUS),
    # Never a bonus: it can still be submitted, and the platform would then pay the reward as well.
    SubmissionStatus.TIMED_OUT: (PayoutAction.APPROVE, PayoutAction.CANCEL, PayoutAction.APPROVE),
    SubmissionStatus.OTHER: (PayoutAction.ASK, PayoutAction.ASK, PayoutAction.SEND_AS_BONUS),
    # Never a bonus either, since it may be on its way to an approval.
    SubmissionStatus.UNCLEAR: (PayoutAction.ASK, PayoutAction.ASK, PayoutAction.APPROVE),
}
AFTER_REJECTION = {
    SubmissionStatus.SUBMITTED: PayoutAction.REJECT,
    SubmissionStatus.APPROVED: PayoutAction.CONFIRM,
}


def next_action(status: SubmissionStatus, worked: bool, decision: str) -> PayoutAction:
    if decision == Decision.REJECT:
        return AFTER_REJECTION.get(status, PayoutAction.WAIT)
    with_work, without_work, told_to_pay = ACTIONS[status]
    if decision == Decision.PAY:
        return told_to_pay
    return with_work if worked else without_work
