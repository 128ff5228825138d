"""Someone who times out on Prolific can still submit, so only the submission's own reward may pay them."""

from decimal import Decimal

import pytest

from collection.models import Assignment
from collection.payments.actions import bonuses, decisions
from collection.payments.ledger.differences import differences
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.models import State
from collection.recruiters.connections import ATTEMPTS
from collection.simulation.fakes.prolific_state import ProlificError
from collection.studies import lifecycle
from collection.workflow.assignments import release
from tests.collection.payments.conftest import IN_DOUBT
from turnloom_core.foundation.errors import UserError


@pytest.fixture
def place(prolific):
    place = prolific.arrive()
    prolific.fake.leave(place, timed_out=True)
    return place


@pytest.fixture
def unwilling(prolific, monkeypatch):
    """Prolific does not document what its API does with a time-out, so it may refuse everything."""

    def refuse(*arguments):
        raise ProlificError("Not for a time-out.")

    monkeypatch.setattr(prolific.fake, "_complete", refuse)


def submits_late(prolific, place):
    prolific.fake.submit(place)
    prolific.fake.approve_on_site(place.external_id)
    prolific.settle()


@pytest.mark.parametrize("faults", [[], *([fault] * ATTEMPTS for fault in IN_DOUBT)])
def test_work_that_timed_out_is_paid_unasked_and_a_late_submission_adds_nothing(prolific, place, faults):
    prolific.fake.faults.plan("move_submission", *faults)
    prolific.sync(times=2)
    assert (prolific.payment(place).state, prolific.paid()) == (State.CONFIRMED, [60])
    submits_late(prolific, place)
    assert prolific.paid() == [60] and differences(prolific.study) == []


def test_no_decision_can_pay_for_a_time_out_beside_its_reward(prolific, place, unwilling):
    prolific.sync()
    decisions.pay(prolific.payment(place), None)
    prolific.settle()
    with pytest.raises(UserError):
        decisions.mark_paid(prolific.payment(place), None)
    with pytest.raises(UserError):
        bonuses.give_bonus(prolific.payment(place), prolific.study.reward, "For your work", "1", None)
    submits_late(prolific, place)
    assert (prolific.payment(place).state, prolific.paid()) == (State.CONFIRMED, [60])


def test_if_the_api_refuses_a_time_out_the_researcher_is_asked_to_approve_it_there(
    prolific, place, unwilling
):
    prolific.sync()
    assert LedgerTotals(prolific.study).needing_attention == 1
    assert "Approve the submission on Prolific's site" in prolific.payment(place).note
    prolific.fake.approve_on_site(place.external_id)
    prolific.sync()
    assert (prolific.payment(place).state, prolific.paid()) == (State.CONFIRMED, [60])


def test_a_time_out_that_may_have_had_a_bonus_on_prolifics_site_waits_for_a_person(prolific, place):
    prolific.fake.submissions[place.external_id].bonuses.append(60)
    prolific.settle()
    assert prolific.paid() == [] and "unrecorded bonuses" in prolific.payment(place).note
    decisions.pay(prolific.payment(place), None)
    prolific.sync()
    assert prolific.paid() == [60]


def test_a_time_out_whose_place_was_taken_again_does_not_keep_new_places_shut(prolific, place):
    while other := prolific.fake.take_place(f"B{len(prolific.fake.submissions)}"):
        prolific.open(other)
    prolific.fake.approve_on_site(place.external_id)
    prolific.sync()
    (listed,) = prolific.fake.studies.values()
    assert listed.vacant == prolific.study.recruitment.vacant > 0


@pytest.mark.parametrize("stops", [False, True])
def test_a_newcomer_cannot_take_the_money_that_part_work_will_cost_if_it_times_out(prolific, stops):
    place = prolific.arrive(items=1)
    if stops:
        release(prolific.assignment(place), Assignment.Ending.STOPPED)
        prolific.sync()
    lifecycle.update_study(prolific.study, budget=Decimal("1.30"))  # A place costs 0.80.
    prolific.an_hour_passes()
    prolific.fake.leave(place, timed_out=True)
    prolific.open(prolific.fake.take_place("B1"))
    prolific.settle()
    assert prolific.paid() == [60]
    assert LedgerTotals(prolific.study).cost == prolific.study.committed == Decimal("0.80")


def test_part_work_that_is_returned_gives_the_rest_of_its_reward_back(prolific):
    prolific.fake.leave(prolific.arrive(items=1))
    prolific.settle()
    assert (prolific.paid(), prolific.study.committed) == ([30], Decimal("0.40"))
