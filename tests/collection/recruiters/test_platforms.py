"""The contract that both platforms keep, through their real clients."""

import logging
import socket
from dataclasses import replace
from decimal import Decimal

import pytest

from collection.recruiters.base import AlreadyRead, Bonus, SubmissionStatus
from collection.recruiters.errors import OutcomeUnknown, PlatformError, RequestRefused, Unavailable
from collection.recruiters.mturk.recruiter import MTurk
from collection.recruiters.prolific.recruiter import Prolific
from collection.simulation.fakes.faults import QUICK, TAKES_EFFECT, TIME_OUTS, Fault
from collection.simulation.fakes.server import FAKE_KEY, FAKE_SECRET, fake_connection
from tests.collection.recruiters.conftest import LISTING, client_of, published, query_of, submitted
from tests.waiting import wait_for
from turnloom_core.foundation.errors import UserError

REASON = "None of the items was answered. " * 4


def bonus_for(place, amount="0.30"):
    return Bonus(f"token-{amount}", place.external_id, place.person, Decimal(amount), "Thank you")


def with_connection(platform, **changes):
    return type(platform)(platform.listing, replace(platform.connection, **changes))


@pytest.mark.parametrize("rows", [0, 20, 21, 100, 101])
def test_every_submission_is_read_whatever_their_number(fake, rows):
    platform = published(fake, places=rows + 1)
    places = [submitted(fake, platform, f"A{number}") for number in range(rows)]
    snapshot = platform.snapshot(AlreadyRead())
    assert sorted(external_id.id for external_id in snapshot.submissions) == sorted(
        place.external_id for place in places
    )
    assert (snapshot.places, snapshot.vacant, snapshot.working) == (rows + 1, 1, 0)


def test_rewards_and_bonuses_arrive_in_the_right_units(fake):
    platform = published(fake, reward=Decimal("1.15"))
    place = submitted(fake, platform)
    platform.approve(place.external_id)
    amounts = ["0.01", "0.30", "1.50", "30.00"]
    for amount in amounts:
        platform.prepare_bonus(bonus_for(place, amount))()
    assert platform.bonuses(place.external_id) == list(map(Decimal, amounts))
    assert [receipt.cents for receipt in fake.receipts] == [115, 1, 30, 150, 3000]


def test_the_account_gives_its_balance_and_its_own_fee(fake):
    fake.funds_cents = 12_345
    account = client_of(fake).account()
    fee = {"Prolific": Decimal("0.3333"), "Mechanical Turk": Decimal("0.2")}[client_of(fake).name]
    assert (account.balance, account.currency, account.fee_rate) == (Decimal("123.45"), "USD", fee)


@pytest.mark.parametrize("fault", QUICK)
def test_places_open_once_whatever_goes_wrong(fake, fault):
    platform = published(fake, places=2)
    fake.faults.plan(fake.opens_places, fault)
    platform.add_places(2, 5)
    platform.add_places(2, 5)
    assert platform.snapshot(AlreadyRead()).places == 7


@pytest.mark.parametrize("fault", QUICK)
def test_approving_again_is_a_success_and_pays_once(fake, fault):
    platform = published(fake)
    place = submitted(fake, platform)
    fake.faults.plan(fake.approves, fault)
    assert (
        platform.approve(place.external_id)
        == platform.approve(place.external_id)
        == SubmissionStatus.APPROVED
    )
    assert len(fake.receipts) == 1


def test_work_in_progress_cannot_be_approved(fake):
    platform = published(fake)
    with pytest.raises(RequestRefused):
        platform.approve(fake.take_place("A1").external_id)
    assert fake.receipts == []


def test_rejecting_again_is_a_success(fake):
    platform = published(fake)
    place = submitted(fake, platform)
    assert (
        platform.reject(place.external_id, REASON)
        == platform.reject(place.external_id, REASON)
        == SubmissionStatus.REJECTED
    )
    assert fake.submitted() == {}


@pytest.mark.parametrize("fault", Fault)
def test_a_bonus_is_one_request_and_its_failure_says_whether_it_may_have_been_paid(fake, fault):
    platform = published(fake)
    place = submitted(fake, platform)
    pay = platform.prepare_bonus(bonus_for(place))
    if fault in TIME_OUTS:
        platform.api = with_connection(platform, timeout=0.2).api
    fake.faults.plan(fake.pays_bonus, fault)
    with pytest.raises(Unavailable if fault == Fault.THROTTLE else OutcomeUnknown):
        pay()
    wait_for(lambda: fake.faults.injected)
    del platform.api
    assert len(platform.bonuses(place.external_id)) == (fault in TAKES_EFFECT)


def test_a_pause_lets_nobody_in_and_those_inside_finish(fake):
    platform = published(fake)
    inside = fake.take_place("A1")
    platform.pause()
    platform.pause()
    assert fake.take_place("A2") is None
    completion = platform.completion(platform.claimed_arrival(query_of(inside)))
    fake.submit(inside, completion.url, completion.fields)
    assert platform.approve(inside.external_id) == SubmissionStatus.APPROVED


def test_someone_from_another_listing_is_not_let_in(fake):
    other = published(fake, places=1)
    place = fake.take_place("A1")
    ours = published(fake, token="another-token")
    other.verify(other.claimed_arrival(query_of(place)))
    with pytest.raises(UserError, match=r"no record|does not belong"):
        ours.verify(ours.claimed_arrival(query_of(place)))


def test_a_malformed_id_is_refused_before_any_call(fake):
    platform = published(fake)
    query = query_of(fake.take_place("A1"))
    for value in ["", "a/b", "x" * 65, "{{%SESSION_ID%}}", "é", "A1\n"]:
        with pytest.raises(UserError, match="This study takes people from"):
            platform.claimed_arrival(query | {"SESSION_ID": value, "assignmentId": value})


def test_a_dead_endpoint_is_named_and_nothing_is_in_doubt(fake):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        platform = with_connection(client_of(fake), url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(Unavailable, match=r"Prolific could not be reached|Amazon closed the service"):
            platform.account()


@pytest.mark.parametrize("url", ["127.0.0.1", "http://", "http://127.0.0.1:port", "http://me:hush@127.0.0.1"])
def test_a_malformed_address_is_explained_without_being_quoted(url):
    for platform in (Prolific, MTurk):
        with pytest.raises(RequestRefused, match=r"TURNLOOM_(PROLIFIC_URL|MTURK_ENDPOINT)") as raised:
            platform(LISTING, fake_connection(url)).account()
        assert "hush" not in str(raised.value)


@pytest.mark.parametrize("key", ["", "wrong-key-123", "wrong-key-123\nmore", "wrong-key-123é"])
def test_a_bad_credential_is_reported_without_being_quoted(fake, key, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(PlatformError, match=r"TURNLOOM_|keys in the environment") as raised:
        with_connection(client_of(fake), key=key).account()
    assert "wrong-key" not in str(raised.value) + caplog.text


def test_a_connection_never_shows_its_credentials(fake):
    connection = client_of(fake).connection
    shown = repr(connection) + connection.redact(f"sent {FAKE_KEY} and {FAKE_SECRET}")
    assert FAKE_KEY not in shown and FAKE_SECRET not in shown
