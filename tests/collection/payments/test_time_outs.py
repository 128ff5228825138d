"""Someone who times out on Prolific can still submit, so only the submission's own reward may pay them."""

from decimal import Decimal

import pytest

from collection.models import Assignment
from collection.payments.ledger import decisions, extras
from collection.payments.ledger.differences import differences
from collection.payments.ledger.totals import Totals
from collection.payments.models import State
from collection.recruiters.connections import ATTEMPTS
from collection.recruiters.stand_ins.prolific_state import Problem
from collection.studies import lifecycle
from collection.workflow.assignments import release
from tests.collection.payments.conftest import IN_DOUBT
from turnloom_core.foundation.errors import UserError


@pytest.fixture
def seat(prolific):
    seat = prolific.arrive()
    prolific.stand_in.leave(seat, timed_out=True)
    return seat


@pytest.fixture
def unwilling(prolific, monkeypatch):
    """Prolific does not document what its API does with a time-out, so it may refuse everything."""

    def refuse(*arguments):
        raise Problem("Not for a time-out.")

    monkeypatch.setattr(prolific.stand_in, "_complete", refuse)


def submits_late(prolific, seat):
    prolific.stand_in.submit(seat)
    prolific.stand_in.approve_on_site(seat.visit)
    prolific.settle()


@pytest.mark.parametrize("faults", [[], *([fault] * ATTEMPTS for fault in IN_DOUBT)])
def test_work_that_timed_out_is_paid_unasked_and_a_late_submission_adds_nothing(prolific, seat, faults):
    prolific.stand_in.faults.plan("move_submission", *faults)
    prolific.sync(times=2)
    assert (prolific.payment(seat).state, prolific.paid()) == (State.CONFIRMED, [60])
    submits_late(prolific, seat)
    assert prolific.paid() == [60] and differences(prolific.study) == []


def test_no_decision_can_pay_for_a_time_out_beside_its_reward(prolific, seat, unwilling):
    prolific.sync()
    decisions.pay(prolific.payment(seat), None)
    prolific.settle()
    with pytest.raises(UserError):
        decisions.mark_paid(prolific.payment(seat), None)
    with pytest.raises(UserError):
        extras.give_bonus(prolific.payment(seat), prolific.study.reward, "For your work", "1", None)
    submits_late(prolific, seat)
    assert (prolific.payment(seat).state, prolific.paid()) == (State.CONFIRMED, [60])


def test_if_the_api_refuses_a_time_out_the_researcher_is_asked_to_approve_it_there(prolific, seat, unwilling):
    prolific.sync()
    assert Totals(prolific.study).needing_a_person == 1
    assert "Approve the submission on Prolific's site" in prolific.payment(seat).note
    prolific.stand_in.approve_on_site(seat.visit)
    prolific.sync()
    assert (prolific.payment(seat).state, prolific.paid()) == (State.CONFIRMED, [60])


def test_a_time_out_that_may_have_had_a_bonus_on_prolifics_site_waits_for_a_person(prolific, seat):
    prolific.stand_in.submissions[seat.visit].bonuses.append(60)
    prolific.settle()
    assert prolific.paid() == [] and "unrecorded bonuses" in prolific.payment(seat).note
    decisions.pay(prolific.payment(seat), None)
    prolific.sync()
    assert prolific.paid() == [60]


def test_a_time_out_whose_place_was_taken_again_does_not_keep_new_places_shut(prolific, seat):
    while other := prolific.stand_in.take_place(f"B{len(prolific.stand_in.submissions)}"):
        prolific.open(other)
    prolific.stand_in.approve_on_site(seat.visit)
    prolific.sync()
    (listed,) = prolific.stand_in.studies.values()
    assert listed.vacant == prolific.study.recruitment.vacant > 0


@pytest.mark.parametrize("stops", [False, True])
def test_a_newcomer_cannot_take_the_money_that_part_work_will_cost_if_it_times_out(prolific, stops):
    seat = prolific.arrive(items=1)
    if stops:
        release(prolific.assignment(seat), Assignment.Ending.STOPPED)
        prolific.sync()
    lifecycle.update_study(prolific.study, budget=Decimal("1.30"))  # A place costs 0.80.
    prolific.an_hour_passes()
    prolific.stand_in.leave(seat, timed_out=True)
    prolific.open(prolific.stand_in.take_place("B1"))
    prolific.settle()
    assert prolific.paid() == [60]
    assert Totals(prolific.study).cost == prolific.study.committed == Decimal("0.80")


def test_part_work_that_is_returned_gives_the_rest_of_its_reward_back(prolific):
    prolific.stand_in.leave(prolific.arrive(items=1))
    prolific.settle()
    assert (prolific.paid(), prolific.study.committed) == ([30], Decimal("0.40"))
