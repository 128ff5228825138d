"""A halt made on Prolific's own site is never undone, though a stopped study looks like a full one."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from collection.payments.models import StopReason
from collection.payments.platforms import platform_of, recruitment_of
from collection.recruiters.connections import ATTEMPTS
from collection.simulation.fakes.faults import Fault
from collection.studies import lifecycle
from tests.collection.payments.conftest import FIRST_PLACES, answer_items


def fill(lab):
    return [lab.arrive(f"B{number}", items=0) for number in range(FIRST_PLACES)]


def finish(lab, places):
    for place in places:
        answer_items(lab.assignment(place))
        lab.complete(place)


def assert_left_alone(lab):
    lab.sync(times=2)
    assert lab.fake.take_place("A1") is None
    assert lab.study.recruitment.stop_reason == StopReason.EXTERNAL


@pytest.mark.parametrize("action", ["pause", "stop"])
def test_a_halt_stands_until_the_researcher_says_to_recruit_again(prolific, action, client_for, researcher):
    getattr(platform_of(prolific.study), action)()
    assert_left_alone(prolific)
    pages = client_for(researcher)
    assert "Recruit again" in pages.get(reverse("payments:recruiting", args=[prolific.study.pk])).text
    pages.post(reverse("payments:resume_recruiting", args=[prolific.study.pk]))
    prolific.sync()
    assert prolific.fake.take_place("A1") and prolific.study.recruitment.stop_reason == StopReason.NONE


# The OpenAPI file says that a stop completes a study; Prolific's help says that it may await review first.
@pytest.mark.parametrize(
    ("status", "read"),
    [
        ("COMPLETED", "after everyone has finished"),
        ("AWAITING REVIEW", "before the stop"),
        ("AWAITING REVIEW", "after the stop"),
        ("AWAITING REVIEW", "after an outage"),
    ],
)
def test_a_full_study_that_is_stopped_there_is_not_reopened(prolific, listed, status, read):
    places = fill(prolific)
    prolific.sync(times=read == "before the stop")
    listed.chosen_status = status
    prolific.sync(times=read == "after the stop")
    finish(prolific, places)
    if read == "after an outage":
        recruitment_of(prolific.study).update(synced_at=timezone.now() - timedelta(minutes=10))
    assert_left_alone(prolific)
    assert len(prolific.fake.receipts) == FIRST_PLACES


def test_a_stop_during_our_own_pause_stands_until_a_place_is_added_there(prolific, listed):
    lifecycle.pause(prolific.study)
    prolific.sync()
    platform_of(prolific.study).stop()
    lifecycle.launch(prolific.study)
    assert_left_alone(prolific)
    platform_of(prolific.study).add_places(FIRST_PLACES, 1)
    prolific.sync()
    assert prolific.fake.take_place("A1") and prolific.study.recruitment.stop_reason == StopReason.NONE


def test_the_place_that_keeps_a_full_study_from_closing_is_not_on_offer(prolific, listed):
    fill(prolific)
    prolific.sync(times=3)
    assert (listed.status, listed.vacant) == ("PAUSED", 1) and prolific.fake.take_place("A1") is None


@pytest.mark.parametrize("reading", ["none", "pauses it", "fails to pause it"])
def test_a_study_that_only_filled_gets_more_places(prolific, reading):
    places = fill(prolific)
    if reading == "fails to pause it":
        prolific.fake.faults.plan("move_study", *[Fault.DROP_BEFORE] * ATTEMPTS)
    prolific.sync(times=reading != "none")
    finish(prolific, places)
    prolific.sync()
    assert prolific.fake.take_place("A1")
