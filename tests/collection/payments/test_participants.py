"""Coming from a platform and going back to it."""

from dataclasses import replace

import pytest
from django.test import Client

from collection.payments.actions import webhooks
from collection.payments.platforms import recruitment_of
from collection.payments.tasks import poll_platforms
from collection.simulation.fakes.server import FAKE_KEY
from collection.studies import lifecycle
from tests.collection.payments.conftest import answer_items
from turnloom_core.jobs.models import Job
from turnloom_core.jobs.queue import enqueue


def test_coming_back_resumes_the_same_submission(lab):
    place = lab.arrive(items=1)
    lab.open(place)
    assert (lab.study.participants.count(), lab.assignment(place).items_done) == (1, 1)


def test_a_second_submission_belongs_to_the_same_person(prolific):
    prolific.finish("A1"), prolific.finish("A1")
    prolific.sync()
    assert (prolific.study.participants.count(), prolific.paid()) == (1, [60, 60])


def test_the_finish_page_reopens_after_approval_and_while_the_platform_is_down(lab):
    place = lab.finish()
    lab.sync()
    lab.fake.faults.rate = 1
    assert 'id="completion"' in lab.open(place).text
    assert lab.study.payments.count() == 1


def test_an_arrival_that_cannot_be_checked_is_asked_to_reload_and_then_gets_in(lab):
    place = lab.fake.take_place("A1")
    lab.fake.faults.rate = 1
    page = lab.open(place)
    assert page.status_code == 503 and "reload" in page.text and not lab.study.assignments.exists()
    lab.fake.faults.recover()
    assert lab.open(place).status_code == 200


def test_an_arrival_that_prolific_does_not_know_gets_no_work(prolific):
    place = prolific.fake.take_place("A1")
    page = prolific.open(replace(place, url=place.url.replace("PID=A1", "PID=A2")))
    assert page.status_code == 422 and not prolific.study.participants.exists()


def test_the_completion_code_is_shown_only_to_those_who_finish(prolific):
    code, place = recruitment_of(prolific.study).code, prolific.arrive(items=1)
    assert code not in prolific.open(place).text
    answer_items(prolific.assignment(place))
    assert f'value="{code}"' in prolific.open(place).text


def test_only_mturk_may_frame_a_studys_pages(lab):
    page = lab.open(lab.fake.take_place("A1"))
    allowed = lab.fake.url if lab.study.recruiter == "mturk" else "'none'"
    assert page["Content-Security-Policy"].endswith(f"frame-ancestors {allowed}")
    assert not page.cookies


def test_a_real_study_is_polled_with_the_environments_token_and_a_rehearsed_one_is_not(
    prolific, monkeypatch, run_jobs
):
    monkeypatch.setenv("TURNLOOM_PROLIFIC_URL", prolific.fake.url)
    monkeypatch.setenv("TURNLOOM_PROLIFIC_TOKEN", f" {FAKE_KEY}\n")
    run_jobs()
    prolific.finish()
    recruitment = prolific.study.recruitment
    for override, paid in [(recruitment.connection_override, []), (None, [60])]:
        recruitment.update(connection_override=override)
        enqueue(poll_platforms)
        run_jobs()
        assert prolific.paid() == paid
    assert set(Job.objects.filter(name="payments.sync").values_list("queue", flat=True)) == {"quick"}


@pytest.fixture
def subscribed(live_server, prolific, run_jobs):
    webhooks.subscribe(prolific.study, live_server.url + webhooks.path_for(prolific.study))
    run_jobs()
    return prolific


def test_repeated_and_reordered_events_are_one_cue_to_read_the_truth(subscribed, run_jobs):
    subscribed.finish("A1"), subscribed.arrive("A2")
    subscribed.fake.faults.rate = 1e-9
    assert subscribed.fake.events.deliver() == [204] * 4
    assert Job.objects.unfinished().count() == 1
    run_jobs()
    assert (subscribed.paid("A1"), subscribed.paid("A2")) == ([60], [])


@pytest.mark.parametrize("signature", ["", "bm90IHRoZSByaWdodCBvbmU=", "é"])
def test_an_event_without_prolifics_signature_cues_nothing(subscribed, signature):
    headers = {"X-Prolific-Request-Timestamp": "1", "X-Prolific-Request-Signature": signature}
    response = Client().post(webhooks.path_for(subscribed.study), "{}", "application/json", headers=headers)
    assert response.status_code == 403 and not Job.objects.unfinished().exists()


def test_people_whom_prolific_confirms_may_share_one_address(prolific):
    lifecycle.update_study(prolific.study, joins_per_hour=1)
    places = [prolific.fake.take_place(person) for person in ("A1", "A2")]
    assert [prolific.open(place).status_code for place in places] == [200, 200]
