"""What Prolific's own documents say that it does, and both answers wherever they leave a doubt."""

from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest
from django.db.models import F
from django.urls import reverse

from collection.payments.ledger import decisions, extras, rates, spending, top_ups
from collection.payments.ledger.differences import differences
from collection.payments.ledger.totals import Totals
from collection.payments.models import Halt, Kind, State
from collection.payments.needs import needs_of
from collection.payments.platforms import platform_of, recruitment_of
from collection.payments.recruiting import sync, webhooks
from collection.recruiters.connections import ATTEMPTS
from collection.recruiters.errors import Refused
from collection.recruiters.stand_ins.faults import Fault
from collection.studies import lifecycle
from tests.collection.payments.conftest import FIRST_PLACES, IN_DOUBT, REASON, answer_items
from tests.collection.payments.test_halts import assert_left_alone, fill, finish
from turnloom_core.foundation.errors import UserError

EITHER = [True, False]


@pytest.fixture
def behaviour(prolific):
    return prolific.stand_in.behaviour


def crowd_at_the_door(lab, monkeypatch):
    """Someone takes any place that is on offer between two calls. Returns the seats taken."""
    seats, numbers, respond = [], count(), lab.stand_in.respond

    def respond_then_admit(request):
        response = respond(request)
        seats.extend(filter(None, [lab.stand_in.take_place(f"C{next(numbers)}")]))
        return response

    monkeypatch.setattr(lab.stand_in, "respond", respond_then_admit)
    return seats


@pytest.mark.parametrize("resumes", EITHER)
@pytest.mark.parametrize("closes", EITHER)
def test_nobody_gets_into_a_full_study_and_it_recruits_again_later(
    prolific, listed, behaviour, monkeypatch, resumes, closes
):
    behaviour.more_places_resume, behaviour.closes_while_paused = resumes, closes
    seats = fill(prolific)
    latecomers = crowd_at_the_door(prolific, monkeypatch)
    prolific.sync(times=4)
    assert (latecomers, listed.status) == ([], "PAUSED")
    finish(prolific, seats)
    prolific.sync()
    assert len(latecomers) > 1 and needs_of(prolific.study) == []


def test_nobody_gets_in_while_pausing_again_fails_and_no_limit_is_left_behind(prolific, listed):
    seats = fill(prolific)
    prolific.stand_in.faults.plan("move_study", None, *[Fault.DROP_BEFORE] * ATTEMPTS)
    prolific.sync()
    assert (listed.status, listed.vacant) == ("ACTIVE", 1) and prolific.stand_in.take_place("A1") is None
    prolific.sync()
    assert listed.status == "PAUSED"
    finish(prolific, seats)
    prolific.sync()
    assert prolific.stand_in.take_place("A1") and prolific.stand_in.take_place("A2")


def test_a_webhook_is_on_only_once_prolific_has_enabled_it(prolific, pages, monkeypatch):
    events, page = prolific.stand_in.events, reverse("payments:recruiting", args=[prolific.study.pk])
    webhooks.subscribe(prolific.study, "http://127.0.0.1:9/first/")
    assert [each["is_enabled"] for each in events.subscriptions.values()] == [True]
    assert "Renew the webhook" in pages.get(page).text
    monkeypatch.setattr(events, "confirm", lambda key, secret: events.subscriptions[key])
    with pytest.raises(Refused, match="did not turn the webhook on"):
        webhooks.subscribe(prolific.study, "http://127.0.0.1:9/second/")
    assert "Turn on the webhook" in pages.get(page).text


def test_someone_whose_submission_is_processing_gets_in_and_keeps_their_sitting(prolific):
    seat = prolific.stand_in.take_place("A1")
    prolific.stand_in.submissions[seat.visit].processing = True
    assert prolific.open(seat).status_code == 200
    answer_items(prolific.assignment(seat), 1)
    prolific.an_hour_passes()
    prolific.sync()
    assert prolific.assignment(seat).ended_at is None


@pytest.mark.parametrize("counted", EITHER)
def test_a_study_that_fills_while_a_submission_is_processing_goes_on_and_pays_it(
    prolific, behaviour, counted
):
    behaviour.counts_passing_statuses = counted
    seats = fill(prolific)
    finish(prolific, seats)
    last = prolific.stand_in.submissions[seats[-1].visit]
    last.processing = True
    prolific.sync()
    assert prolific.stand_in.take_place("A1") and needs_of(prolific.study) == []
    last.processing = False
    prolific.sync()
    assert prolific.paid(last.participant) == [60]


def test_an_approval_that_is_processing_is_neither_failed_nor_paid(prolific, behaviour):
    behaviour.review_passes_through_processing = True
    payment = prolific.approved()
    assert payment.state == State.SENDING
    prolific.stand_in.submissions[payment.visit].processing = False
    prolific.sync()
    assert (prolific.study.payments.get().state, prolific.paid()) == (State.CONFIRMED, [60])


def test_a_status_that_stays_unknown_is_put_to_a_person_and_never_paid_beside_its_reward(prolific):
    seat = prolific.finish()
    prolific.stand_in.submissions[seat.visit].processing = True
    prolific.settle()
    assert prolific.payment(seat).state == State.HELD
    with pytest.raises(UserError):
        decisions.mark_paid(prolific.payment(seat), None)
    decisions.pay(prolific.payment(seat), None)
    prolific.settle()
    prolific.stand_in.approve_on_site(seat.visit)
    assert prolific.paid() == [60]


def test_an_unknown_status_of_the_study_is_not_taken_for_a_stop(prolific, listed):
    prolific.finish()
    listed.processing = True
    prolific.sync(times=2)
    assert prolific.paid() == [60] and listed.fields["total_available_places"] == FIRST_PLACES
    listed.processing = False
    prolific.sync()
    assert listed.fields["total_available_places"] > FIRST_PLACES and needs_of(prolific.study) == []


@pytest.mark.parametrize("pauses", EITHER)
@pytest.mark.parametrize("keeps_the_time", EITHER)
def test_a_full_study_recruits_again_after_a_return(prolific, listed, behaviour, pauses, keeps_the_time):
    behaviour.pauses_after_a_return, behaviour.return_keeps_completion_time = pauses, keeps_the_time
    prolific.sync()
    seats = fill(prolific)
    finish(prolific, seats)
    prolific.stand_in.leave(seats[0])
    assert listed.status == ("PAUSED" if pauses else "ACTIVE")
    prolific.sync()
    assert prolific.stand_in.take_place("A1") and prolific.study.recruitment.halt == Halt.NONE


def test_a_full_study_recruits_again_after_a_rejection_there(prolific, listed):
    seats = fill(prolific)
    finish(prolific, seats)
    platform_of(prolific.study).reject(seats[0].visit, REASON)
    assert listed.status == "PAUSED"
    prolific.sync()
    assert prolific.stand_in.take_place("A1")


def test_a_researchers_pause_after_someone_gave_up_still_stands(prolific):
    leaver, *others = fill(prolific)
    finish(prolific, others)
    prolific.stand_in.leave(leaver)
    platform_of(prolific.study).pause()
    assert_left_alone(prolific)


@pytest.mark.parametrize("as_bonuses", EITHER)
def test_a_reward_raised_there_is_read_into_the_ledger_and_the_budget(prolific, behaviour, as_bonuses):
    behaviour.adjustments_are_bonuses = as_bonuses
    first, inside = prolific.approved("A1"), prolific.arrive("A2", items=1)
    prolific.stand_in.raise_reward(90)
    prolific.sync()
    answer_items(prolific.assignment(inside))
    prolific.hand_back(inside)
    extras.give_bonus(first, Decimal("0.25"), "Thank you", "1", None)
    prolific.settle()
    assert (prolific.paid("A1"), prolific.paid("A2")) == ([60, 30, 25], [90])
    assert (prolific.study.reward, Totals(prolific.study).paid) == (Decimal("0.90"), Decimal("2.05"))
    assert prolific.study.committed == Totals(prolific.study).cost == Decimal("2.74")
    sync.read_in_full(prolific.study, lambda done, total: None)
    assert differences(prolific.study) == []


def test_a_raise_there_mends_the_rate_and_replaces_a_top_up_that_was_not_sent(prolific):
    prolific.approved()
    recruitment_of(prolific.study).update(median_seconds=420)
    assert [need.button for need in needs_of(prolific.study)] == ["Top up the pay"]
    top_ups.top_up(prolific.study, Decimal("0.94"), None)
    prolific.stand_in.raise_reward(94)
    prolific.settle()
    assert prolific.paid() == [60, 34] and not rates.hourly_rate(prolific.study).is_too_low
    assert top_ups.top_up(prolific.study, Decimal("0.94"), None) == 0


def test_a_raise_there_after_a_top_up_is_warned_against_and_then_reported(prolific, pages):
    def shown():
        names = ("payments:ledger", "payments:recruiting")
        return [pages.get(reverse(name, args=[prolific.study.pk])).text for name in names]

    prolific.approved("A1")
    top_ups.top_up(prolific.study, Decimal("0.94"), None)
    prolific.settle()
    prolific.approved("A2")
    assert all("Do not also raise the reward" in page for page in shown())
    prolific.stand_in.raise_reward(94)
    prolific.settle()
    assert all("after 1 submission was topped up here" in page for page in shown())
    assert (prolific.paid("A1"), Totals(prolific.study).paid) == ([60, 34, 34], Decimal("2.22"))


def test_a_raise_past_the_budget_opens_no_place_and_lets_those_inside_finish(prolific_lab):
    lab = prolific_lab(target=30, turns=2, budget=Decimal(8)).publish()
    lab.approved("A1")
    inside = lab.arrive("A2", items=1)
    lab.stand_in.raise_reward(600)
    lab.sync()
    assert lab.stand_in.take_place("A3") is None
    answer_items(lab.assignment(inside))
    lab.hand_back(inside)
    lab.sync()
    assert lab.study.committed == lab.study.budget == Decimal(lab.stand_in.spent_cents) / 100 == 16
    assert lab.study.paused_by == "budget" and lab.study.recruitment.confirmed_amount == 8


@pytest.fixture
def undone(prolific):
    """Half of the work was paid as a bonus after a return, which Prolific then undid."""
    seat = prolific.arrive(items=1)
    prolific.stand_in.leave(seat)
    lifecycle.close(prolific.study)
    prolific.settle()
    prolific.sync()
    assert prolific.paid() == [30]
    prolific.stand_in.undo_return(seat.visit)
    return prolific.stand_in.submissions[seat.visit]


def test_a_return_that_may_have_had_its_bonus_is_not_approved_when_it_is_undone(prolific):
    seat = prolific.arrive(items=1)
    prolific.stand_in.leave(seat)
    submission = prolific.stand_in.submissions[seat.visit]
    submission.bonuses.append(30)  # Paid on Prolific's site, or after the backup that was restored.
    prolific.settle()
    prolific.stand_in.undo_return(seat.visit)
    prolific.settle()
    assert (prolific.payment(seat).state, prolific.paid()) == (State.HELD, [])
    decisions.mark_paid(prolific.payment(seat), None)
    prolific.sync()
    assert (submission.status, prolific.paid()) == ("RETURNED", [])


def days_pass(lab, days):
    lab.study.assignments.update(started_at=F("started_at") - timedelta(days=days))
    lab.sync()


@pytest.mark.parametrize("faults", [[], *([fault] * ATTEMPTS for fault in IN_DOUBT)])
def test_an_undone_return_is_returned_again(prolific, undone, faults):
    prolific.stand_in.faults.plan("move_submission", *faults)
    prolific.sync(times=2)
    prolific.stand_in.approve_on_site(undone.id)  # As it would after 21 days.
    assert (undone.status, prolific.paid()) == ("RETURNED", [30])
    assert differences(prolific.study) == needs_of(prolific.study) == []


@pytest.mark.parametrize("they_return_it", EITHER)
def test_if_that_is_refused_they_are_asked_and_only_at_last_rejected(
    prolific, behaviour, undone, they_return_it
):
    behaviour.researcher_can_return = False
    room = spending.headroom(prolific.study)
    prolific.sync()
    asked_at = undone.return_requested
    days_pass(prolific, 17)
    assert undone.status == "AWAITING REVIEW" and undone.return_requested == asked_at is not None
    (need,) = needs_of(prolific.study)
    assert "paid twice" in need.why and "pays it twice" in differences(prolific.study)[0].explanation
    assert spending.headroom(prolific.study) == room - prolific.study.place_cost
    if they_return_it:
        undone.status = "RETURNED"
    days_pass(prolific, 1)
    prolific.stand_in.approve_on_site(undone.id)
    assert (undone.status, prolific.paid()) == ("RETURNED" if they_return_it else "REJECTED", [30])
    assert prolific.study.payments.get(kind=Kind.WORK).state == State.CONFIRMED
    assert needs_of(prolific.study) == []
