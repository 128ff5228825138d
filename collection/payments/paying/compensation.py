"""Paying someone of whom the platform has no submission, through an offer that only they can take."""

from django.utils import timezone

from collection.payments.ledger.entries import move
from collection.payments.models import Decision, Kind, Method, Payment, State, Substate
from collection.payments.paying.bonus_sending import as_bonus, is_overdue
from collection.recruiters.base import CompensationStatus, Platform
from collection.recruiters.errors import RequestRefused

ON_OFFER = "They left without submitting, so a HIT for this amount is on offer to them alone."
EXPIRED = "They did not take the HIT that would have paid this. Pay it another way, or cancel it."
UNVERIFIED = "They answered nothing and did not submit, so nothing shows that they held a place."


def offer(platform: Platform, payment: Payment) -> None:
    only_came = payment.kind == Kind.WORK and not (payment.assignment and payment.assignment.items_done)
    if only_came and payment.decision != Decision.PAY:
        # The id may be made up, so it holds none of the budget. If they do submit, that is approved.
        move(payment, State.REJECTED, note=UNVERIFIED)
    elif move(payment, State.SENDING, method=Method.COMPENSATION, note="", sent_at=timezone.now()):
        follow_up(platform, payment)


def follow_up(platform: Platform, payment: Payment) -> None:
    if payment.substate == Substate.ON_OFFER and not is_overdue(platform, payment):
        return
    try:
        status = platform.offer_compensation(as_bonus(platform, payment))
    except RequestRefused as refusal:
        move(payment, State.FAILED, note=str(refusal), sent_at=timezone.now())
        return
    state, substate, note = {
        CompensationStatus.ON_OFFER: (State.SENDING, Substate.ON_OFFER, ON_OFFER),
        CompensationStatus.PAID: (State.CONFIRMED, "", ""),
        CompensationStatus.EXPIRED: (State.FAILED, Substate.OFFER_EXPIRED, EXPIRED),
    }[status]
    move(payment, state, substate=substate, note=note, sent_at=timezone.now())
