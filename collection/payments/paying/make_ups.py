"""Paying someone of whom the platform has no submission, through an offer that only they can take."""

from django.utils import timezone

from collection.payments.ledger.entries import move
from collection.payments.models import Decision, Kind, Method, Payment, Stage, State
from collection.payments.paying.bonus_sending import as_bonus, is_overdue
from collection.recruiters.base import MakeUp, Platform
from collection.recruiters.errors import Refused

ON_OFFER = "They left without submitting, so a HIT for this amount is on offer to them alone."
EXPIRED = "They did not take the HIT that would have paid this. Pay it another way, or cancel it."
UNVOUCHED = "They answered nothing and did not submit, so nothing shows that they held a place."


def offer(platform: Platform, payment: Payment) -> None:
    only_came = payment.kind == Kind.WORK and not (payment.assignment and payment.assignment.items_done)
    if only_came and payment.decision != Decision.PAY:
        # The id may be made up, so it holds none of the budget. If they do submit, that is approved.
        move(payment, State.REJECTED, note=UNVOUCHED)
    elif move(payment, State.SENDING, method=Method.MAKE_UP, note="", sent_at=timezone.now()):
        follow_up(platform, payment)


def follow_up(platform: Platform, payment: Payment) -> None:
    if payment.stage == Stage.ON_OFFER and not is_overdue(platform, payment):
        return
    try:
        standing = platform.offer_make_up(as_bonus(platform, payment))
    except Refused as refusal:
        move(payment, State.FAILED, note=str(refusal), sent_at=timezone.now())
        return
    state, stage, note = {
        MakeUp.ON_OFFER: (State.SENDING, Stage.ON_OFFER, ON_OFFER),
        MakeUp.PAID: (State.CONFIRMED, "", ""),
        MakeUp.EXPIRED: (State.FAILED, Stage.OFFER_EXPIRED, EXPIRED),
    }[standing]
    move(payment, state, stage=stage, note=note, sent_at=timezone.now())
