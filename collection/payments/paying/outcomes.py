"""What becomes of a visit, for every pair of our record and the platform's."""

from enum import Enum, auto

from collection.payments.models import Decision
from collection.recruiters.base import VisitStatus


class Step(Enum):
    WAIT = auto()
    APPROVE = auto()
    CONFIRM = auto()
    SEND_AS_BONUS = auto()
    ASK = auto()
    REJECT = auto()
    OWE_NOTHING = auto()


# By the platform's status: when work is on record, when none is, and when a person has said to pay.
STEPS = {
    VisitStatus.WORKING: (Step.WAIT, Step.WAIT, Step.WAIT),
    VisitStatus.SUBMITTED: (Step.APPROVE, Step.ASK, Step.APPROVE),
    VisitStatus.APPROVED: (Step.CONFIRM, Step.CONFIRM, Step.CONFIRM),
    VisitStatus.REJECTED: (Step.ASK, Step.OWE_NOTHING, Step.APPROVE),
    VisitStatus.RETURNED: (Step.SEND_AS_BONUS, Step.OWE_NOTHING, Step.SEND_AS_BONUS),
    # Never a bonus: it can still be submitted, and the platform would then pay the reward as well.
    VisitStatus.TIMED_OUT: (Step.APPROVE, Step.OWE_NOTHING, Step.APPROVE),
    VisitStatus.OTHER: (Step.ASK, Step.ASK, Step.SEND_AS_BONUS),
    # Never a bonus either, since it may be on its way to an approval.
    VisitStatus.UNCLEAR: (Step.ASK, Step.ASK, Step.APPROVE),
}
AFTER_REJECTION = {VisitStatus.SUBMITTED: Step.REJECT, VisitStatus.APPROVED: Step.CONFIRM}


def next_step(status: VisitStatus, worked: bool, decision: str) -> Step:
    if decision == Decision.REJECT:
        return AFTER_REJECTION.get(status, Step.WAIT)
    with_work, without_work, told_to_pay = STEPS[status]
    if decision == Decision.PAY:
        return told_to_pay
    return with_work if worked else without_work
