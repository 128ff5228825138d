from dataclasses import replace
from decimal import Decimal

import httpx
import pytest

from collection.recruiters.base import AlreadyRead, Bonus, ListingState, SubmissionStatus
from collection.recruiters.errors import RequestRefused
from collection.recruiters.prolific import audience, webhooks
from collection.simulation.fakes.faults import QUICK, Fault
from tests.collection.recruiters import spec
from tests.collection.recruiters.conftest import LISTING, client_of, published, query_of, submitted
from turnloom_core.foundation.errors import UserError

HOOK = "http://127.0.0.1:9/never-called/"
FILTERS = [
    {"filter": {"filter_id": "age", "selected_range": {"lower": 18, "upper": 60}}},
    {"filter": {"filter_id": "current-country-of-residence", "selected_values": ["0", "1"]}},
]


def use_every_call(prolific):
    options = {**LISTING.options, "filters": FILTERS}
    unpublished = client_of(prolific, options=options)
    unpublished.account()
    (
        audience.list_projects(unpublished),
        audience.list_filters(unpublished),
        audience.count_eligible(unpublished),
    )
    unpublished.draft(1)
    platform = published(prolific, places=5, options=options)
    prolific.faults.plan("confirm_subscription", Fault.DROP_BEFORE)
    webhooks.subscribe(platform, HOOK)
    good, bad = submitted(prolific, platform, "A1"), submitted(prolific, platform, "A2")
    platform.verify(platform.claimed_arrival(query_of(prolific.take_place("A3"))))
    platform.snapshot(AlreadyRead())
    prolific.leave(slow := prolific.take_place("A4"), timed_out=True)
    platform.approve(slow.external_id, SubmissionStatus.TIMED_OUT)
    undone = submitted(prolific, platform, "A5")
    platform.request_return(undone.external_id, "It is paid."), platform.return_submission(undone.external_id)
    platform.approve(good.external_id), platform.reject(bad.external_id, "No item was answered. " * 5)
    platform.prepare_bonus(Bonus("token", good.external_id, good.person, Decimal("1.50"), "Thanks"))()
    platform.bonuses(good.external_id)
    (
        platform.add_places(5, 2),
        platform.pause(),
        platform.add_spare_place(7),
        platform.resume(),
        platform.stop(),
    )
    with pytest.raises(RequestRefused):
        platform.approve(bad.external_id)


def test_every_request_and_answer_conforms_to_the_published_spec(prolific):
    spec.load_spec()
    traffic, respond = [], prolific.respond
    prolific.respond = lambda request: traffic.append((request, respond(request))) or traffic[-1][1]
    use_every_call(prolific)
    assert {prolific.operation(request) for request, _ in traffic} == set(prolific.routes.values())
    problems = {
        (request.method, request.url.path, problem)
        for request, response in traffic
        for problem in spec.request_problems(request) + spec.response_problems(request, response)
    }
    assert problems == set()


@pytest.mark.parametrize(
    ("method", "path", "query", "body"),
    [
        ("GET", "submissions", {"study": "1"}, b""),
        ("GET", "submissions/", {}, b""),
        ("GET", "submissions/", {"study": "1", "ordering": "id"}, b""),
        ("POST", "studies/1/transition/", {}, b'{"action": "RESUME"}'),
        ("POST", "submissions/bonus-payments/", {}, b'{"study": "1"}'),
    ],
)
def test_the_spec_check_catches_a_wrong_request(method, path, query, body):
    assert spec.request_problems(httpx.Request(method, f"/api/v1/{path}", params=query, content=body))


@pytest.mark.parametrize("fault", QUICK)
def test_a_lost_reply_does_not_make_a_second_draft(prolific, fault):
    prolific.faults.plan("create_study", fault)
    assert [client_of(prolific).draft(3)] == list(prolific.studies)


@pytest.mark.parametrize("rows", [99, 100, 200])
def test_paging_ends_without_the_links_that_the_spec_leaves_out(prolific, rows):
    platform = published(prolific, places=rows)
    for number in range(rows):
        prolific.take_place(f"A{number}")
    page = prolific._page
    prolific._page = lambda *arguments: {"results": page(*arguments)["results"]}
    assert len(platform.snapshot(AlreadyRead()).submissions) == rows


def test_a_bonus_that_prolific_reads_as_another_amount_is_not_sent(prolific):
    platform = published(prolific)
    place = submitted(prolific, platform)
    set_up = prolific._set_up_bonuses
    prolific._set_up_bonuses = lambda body: set_up({**body, "csv_bonuses": f"{place.external_id},30"})
    with pytest.raises(RequestRefused, match=r"read a bonus of 0\.30 as 30\.00"):
        platform.prepare_bonus(Bonus("token", place.external_id, place.person, Decimal("0.30"), "Thanks"))


def test_places_only_go_up_and_more_of_them_reopen_a_stopped_study(prolific):
    platform = published(prolific)
    with pytest.raises(RequestRefused, match="total_available_places: Places can only be increased"):
        platform.add_places(1, 1)
    platform.stop()
    assert platform.snapshot(AlreadyRead()).state == ListingState.CLOSED
    platform.add_places(3, 1)
    assert platform.snapshot(AlreadyRead()).state == ListingState.OPEN


def test_an_arrival_must_be_that_person_on_a_live_submission(prolific):
    platform = published(prolific)
    place = prolific.take_place("A1")
    arrival = platform.claimed_arrival(query_of(place))
    for wrong in (replace(arrival, person="A2"), replace(arrival, external_id="f" * 24)):
        with pytest.raises(UserError, match="no record of this visit"):
            platform.verify(wrong)
    prolific.leave(place)
    with pytest.raises(UserError, match="has ended"):
        platform.verify(arrival)


def test_a_description_reaches_prolific_as_text(prolific):
    key = client_of(prolific, description="Is x<y? 🙂\n\n<b>Yes</b>").draft(1)
    assert prolific.studies[key].fields["description"] == "<p>Is x&lt;y? 🙂</p><p>&lt;b&gt;Yes&lt;/b&gt;</p>"


@pytest.mark.parametrize("as_a_list", [True, False])
@pytest.mark.parametrize("operation", ["subscribe", "confirm_subscription"])
@pytest.mark.parametrize("fault", QUICK)
def test_subscribing_keeps_the_workspace_secret_and_makes_one_subscription(
    prolific, fault, operation, as_a_list
):
    prolific.events.secret = "another tool's secret"
    prolific.behaviour.subscribing_answers_with_a_list = as_a_list
    prolific.faults.plan(operation, fault)
    webhooks.subscribe(client_of(prolific), HOOK)
    webhooks.subscribe(client_of(prolific), HOOK)
    assert prolific.events.secret == "another tool's secret"
    assert [each["is_enabled"] for each in prolific.events.subscriptions.values()] == [True]
