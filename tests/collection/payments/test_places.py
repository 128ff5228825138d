from decimal import Decimal
from itertools import count

import pytest

from collection.payments import sync
from collection.payments.actions import publishing
from collection.payments.models import State
from collection.payments.platforms import platform_of, recruitment_of
from collection.recruiters.base import AlreadyRead
from collection.recruiters.connections import ATTEMPTS
from collection.simulation.fakes.faults import Fault
from collection.studies import lifecycle
from collection.workflow import assignments, people
from tests.collection.payments.conftest import FIRST_PLACES, SITE, answer_items
from turnloom_core.foundation.errors import UserError


def snapshot(lab):
    return platform_of(lab.study).snapshot(AlreadyRead())


def test_nothing_is_on_offer_until_the_exact_amount_is_confirmed(new_lab):
    lab = new_lab()
    publishing.save_draft(lab.study, SITE + lab.study.join_path)
    with pytest.raises(UserError, match="type the study's budget exactly"):
        publishing.publish(lab.study, SITE + lab.study.join_path, Decimal(10), None)
    assert lab.fake.take_place("A1") is None and lab.study.state == "draft"
    assert lab.publish().fake.take_place("A1")


@pytest.mark.parametrize(
    ("settings", "funds", "message"),
    [
        ({"currency": "GBP"}, 10_000, "in USD, but the study is in GBP"),
        ({"budget": Decimal("0.50")}, 10_000, "budget does not cover anyone"),
        ({}, 100, "the account holds 1.00"),
    ],
)
def test_a_study_that_could_not_pay_is_not_published(new_lab, settings, funds, message):
    lab = new_lab(**settings)
    lab.fake.funds_cents = funds
    with pytest.raises(UserError, match=message):
        lab.publish()
    assert lab.fake.take_place("A1") is None


def test_prolifics_minimum_hourly_rate_is_enforced_to_the_cent(prolific_lab):
    with pytest.raises(UserError, match=r"at least 0\.27 USD for 2 minutes"):
        prolific_lab(reward=Decimal("0.26")).publish()
    assert prolific_lab(reward=Decimal("0.27")).publish().fake.take_place("A1")


def test_a_real_study_needs_a_public_address(prolific_lab):
    study = prolific_lab().study
    recruitment_of(study).update(connection_override=None)
    with pytest.raises(UserError, match="TURNLOOM_URL"):
        publishing.save_draft(study, SITE + study.join_path)


def test_publishing_survives_a_lost_reply(prolific_lab):
    lab = prolific_lab()
    lab.fake.faults.plan("move_study", *[Fault.DROP_BEFORE] * ATTEMPTS, Fault.DROP_AFTER)
    lab.publish().sync(times=2)
    assert len(lab.fake.studies) == 1 and snapshot(lab).vacant == 4


def test_places_open_only_for_work_that_exists(new_lab):
    lab = new_lab().publish()
    lab.sync(times=2)
    assert snapshot(lab).places == FIRST_PLACES
    lab.fake.take_place("A1")
    lab.sync()
    assert snapshot(lab).places == FIRST_PLACES


@pytest.mark.parametrize("schedule", ["rolling", "rounds"])
def test_places_keep_opening_until_the_target_and_then_none_is_on_offer(new_lab, schedule):
    lab = new_lab(target=2, turns=2, schedule=schedule).publish()
    for number in range(6):
        if not lab.study.is_collected:
            lab.approved(f"A{number}")
    assert lab.study.is_collected and lab.fake.take_place("A99") is None
    assert len(lab.fake.receipts) == 3


def test_a_dropouts_place_and_work_go_to_someone_else(new_lab):
    lab = new_lab(target=1).publish()
    lab.fake.leave(lab.arrive("A1", items=0))
    lab.settle()
    assert lab.assignment(lab.arrive("A2")).items_done == 1


def test_someone_who_finds_no_work_is_paid_for_coming(lab):
    place = lab.fake.take_place("A1")
    lifecycle.close(lab.study)
    lab.complete(place)
    lab.sync()
    assert (lab.assignment(place).ending, lab.paid()) == ("no_work", [60])


@pytest.mark.parametrize("halt", [lifecycle.pause, lifecycle.close])
def test_new_arrivals_stop_first_and_those_inside_finish_and_are_paid(lab, halt):
    inside = lab.arrive(items=1)
    halt(lab.study)
    lab.sync()
    assert lab.fake.take_place("A2") is None
    answer_items(lab.assignment(inside))
    lab.complete(inside)
    lab.sync()
    assert lab.paid() == [60] and lab.fake.take_place("A2") is None
    lifecycle.launch(lab.study)
    lab.sync()
    assert lab.fake.take_place("A2")


def fill_every_place(lab, numbers, items=None):
    places = list(iter(lambda: lab.fake.take_place(f"A{next(numbers)}"), None))
    for place in places:
        lab.open(place)
        answer_items(lab.assignment(place), items)
    return places


def work_until_no_place_is_offered(lab, numbers, leaves=lambda number: False):
    while places := fill_every_place(lab, numbers, items=1):
        for place in places:
            if leaves(int(place.person[1:])):
                lab.fake.leave(place)
            else:
                answer_items(lab.assignment(place))
                lab.complete(place)
        lab.an_hour_passes()
        lab.sync()
    lab.settle()


def test_raising_the_budget_spends_no_more_until_that_too_is_confirmed(prolific_lab):
    lab, numbers = prolific_lab(target=30, turns=2, budget=Decimal(8)).publish(), count()
    lifecycle.update_study(lab.study, budget=Decimal(100), fee_percent=Decimal(0))
    lab.sync()
    work_until_no_place_is_offered(lab, numbers)
    assert 600 < lab.fake.spent_cents <= 800 and lab.study.paused_by == "budget"
    lab.publish()
    assert lab.fake.take_place("A99")


def test_people_who_leave_part_done_are_paid_within_the_confirmed_amount(prolific_lab):
    lab = prolific_lab(target=30, turns=2, budget=Decimal(8)).publish()
    lifecycle.update_study(lab.study, budget=Decimal(100))
    work_until_no_place_is_offered(lab, count(), leaves=lambda number: number % 4)
    assert 600 < lab.fake.spent_cents <= 800
    assert set(lab.study.payments.values_list("state", flat=True)) == {State.CONFIRMED}


def test_places_left_part_done_and_retaken_between_two_readings_stay_within_the_confirmed_amount(mturk_lab):
    lab, numbers = mturk_lab(target=30, turns=2, budget=Decimal(8)).publish(), count()
    lifecycle.update_study(lab.study, budget=Decimal(100))
    lab.sync()
    for place in fill_every_place(lab, numbers, items=1):
        lab.fake.leave(place)
    for place in fill_every_place(lab, numbers):
        lab.complete(place)
    lifecycle.close(lab.study)
    lab.settle()
    lab.fake.do_hosted_hits()
    assert {receipt.cents for receipt in lab.fake.receipts} == {30, 60}
    assert lab.fake.spent_cents <= 800


def test_part_work_that_is_handed_in_counts_as_a_whole_reward_before_more_places_open(mturk_lab):
    lab = mturk_lab(target=30, turns=2, budget=Decimal(8)).publish()
    lifecycle.update_study(lab.study, budget=Decimal(100))
    lab.sync()
    for place in fill_every_place(lab, count(), items=1):
        assignments.release(lab.assignment(place), "stopped")
        lab.complete(place)
    lab.sync()
    covered_twice = 2 * snapshot(lab).vacant * lab.study.place_cost
    assert 0 < lab.fake.spent_cents + covered_twice * 100 <= 800


def test_an_empty_account_is_reported_and_does_not_hold_up_approvals(lab):
    lab.finish()
    lab.fake.funds_cents = 0
    lab.sync()
    assert lab.paid() == [60] and "nsufficient funds" in lab.study.recruitment.problem


def test_workers_at_their_limit_or_blocked_are_offered_no_more_hits(mturk_lab):
    lab = mturk_lab(assignments_per_person=1).publish()
    lab.finish("A1")
    people.block(lab.assignment(lab.arrive("A2", items=0)).participant, None)
    lab.arrive("A3", items=0)
    lab.sync()
    assert list(lab.fake.holders.values()) == [{"A1", "A2"}]


def test_a_finished_study_is_polled_rarely_until_it_has_work_again(lab):
    lab.approved()
    assert sync.is_due(lab.study.recruitment)
    lifecycle.close(lab.study)
    lab.sync(times=2)
    assert not sync.is_due(lab.study.recruitment)
    lifecycle.launch(lab.study)
    assert sync.is_due(lab.study.recruitment)


def test_a_draft_published_on_prolifics_own_site_is_taken_over_if_it_pays_the_same(prolific_lab):
    lab = prolific_lab()
    publishing.save_draft(lab.study, SITE + lab.study.join_path)
    platform_of(lab.study).publish()
    lifecycle.update_study(lab.study, reward=Decimal("0.90"))
    with pytest.raises(UserError, match=r"Set its reward here to 0\.60"):
        lab.publish()
    lifecycle.update_study(lab.study, reward=Decimal("0.60"))
    assert lab.publish().approved().state == State.CONFIRMED and len(lab.fake.studies) == 1
