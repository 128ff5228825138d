"""The contract that both platforms keep, through their real clients."""

import logging
import socket
from dataclasses import replace
from decimal import Decimal

import pytest

from collection.recruiters.base import Bonus, Known, VisitStatus
from collection.recruiters.connections import STAND_IN_KEY, STAND_IN_SECRET, stand_in_connection
from collection.recruiters.errors import OutcomeUnknown, PlatformError, Refused, Unavailable
from collection.recruiters.mturk.recruiter import MTurk
from collection.recruiters.prolific.recruiter import Prolific
from collection.recruiters.stand_ins.faults import QUICK, TAKES_EFFECT, TIME_OUTS, Fault
from tests.collection.recruiters.conftest import LISTING, client_of, published, query_of, submitted
from tests.waiting import wait_for
from turnloom_core.foundation.errors import UserError

REASON = "None of the items was answered. " * 4


def bonus_for(seat, amount="0.30"):
    return Bonus(f"token-{amount}", seat.visit, seat.person, Decimal(amount), "Thank you")


def with_connection(platform, **changes):
    return type(platform)(platform.listing, replace(platform.connection, **changes))


@pytest.mark.parametrize("rows", [0, 20, 21, 100, 101])
def test_every_submission_is_read_whatever_their_number(stand_in, rows):
    platform = published(stand_in, places=rows + 1)
    seats = [submitted(stand_in, platform, f"A{number}") for number in range(rows)]
    standing = platform.standing(Known())
    assert sorted(visit.id for visit in standing.visits) == sorted(seat.visit for seat in seats)
    assert (standing.places, standing.vacant, standing.working) == (rows + 1, 1, 0)


def test_rewards_and_bonuses_arrive_in_the_right_units(stand_in):
    platform = published(stand_in, reward=Decimal("1.15"))
    seat = submitted(stand_in, platform)
    platform.approve(seat.visit)
    amounts = ["0.01", "0.30", "1.50", "30.00"]
    for amount in amounts:
        platform.prepare_bonus(bonus_for(seat, amount))()
    assert platform.bonuses(seat.visit) == list(map(Decimal, amounts))
    assert [receipt.cents for receipt in stand_in.receipts] == [115, 1, 30, 150, 3000]


def test_the_account_gives_its_balance_and_its_own_fee(stand_in):
    stand_in.funds_cents = 12_345
    account = client_of(stand_in).account()
    fee = {"Prolific": Decimal("0.3333"), "Mechanical Turk": Decimal("0.2")}[client_of(stand_in).name]
    assert (account.balance, account.currency, account.fee_rate) == (Decimal("123.45"), "USD", fee)


@pytest.mark.parametrize("fault", QUICK)
def test_places_open_once_whatever_goes_wrong(stand_in, fault):
    platform = published(stand_in, places=2)
    stand_in.faults.plan(stand_in.opens_places, fault)
    platform.add_places(2, 5)
    platform.add_places(2, 5)
    assert platform.standing(Known()).places == 7


@pytest.mark.parametrize("fault", QUICK)
def test_approving_again_is_a_success_and_pays_once(stand_in, fault):
    platform = published(stand_in)
    seat = submitted(stand_in, platform)
    stand_in.faults.plan(stand_in.approves, fault)
    assert platform.approve(seat.visit) == platform.approve(seat.visit) == VisitStatus.APPROVED
    assert len(stand_in.receipts) == 1


def test_work_in_progress_cannot_be_approved(stand_in):
    platform = published(stand_in)
    with pytest.raises(Refused):
        platform.approve(stand_in.take_place("A1").visit)
    assert stand_in.receipts == []


def test_rejecting_again_is_a_success(stand_in):
    platform = published(stand_in)
    seat = submitted(stand_in, platform)
    assert platform.reject(seat.visit, REASON) == platform.reject(seat.visit, REASON) == VisitStatus.REJECTED
    assert stand_in.submitted() == {}


@pytest.mark.parametrize("fault", Fault)
def test_a_bonus_is_one_request_and_its_failure_says_whether_it_may_have_been_paid(stand_in, fault):
    platform = published(stand_in)
    seat = submitted(stand_in, platform)
    pay = platform.prepare_bonus(bonus_for(seat))
    if fault in TIME_OUTS:
        platform.api = with_connection(platform, timeout=0.2).api
    stand_in.faults.plan(stand_in.pays_bonus, fault)
    with pytest.raises(Unavailable if fault == Fault.THROTTLE else OutcomeUnknown):
        pay()
    wait_for(lambda: stand_in.faults.injected)
    del platform.api
    assert len(platform.bonuses(seat.visit)) == (fault in TAKES_EFFECT)


def test_a_pause_lets_nobody_in_and_those_inside_finish(stand_in):
    platform = published(stand_in)
    inside = stand_in.take_place("A1")
    platform.pause()
    platform.pause()
    assert stand_in.take_place("A2") is None
    way_back = platform.hand_back(platform.claimed_arrival(query_of(inside)))
    stand_in.submit(inside, way_back.url, way_back.fields)
    assert platform.approve(inside.visit) == VisitStatus.APPROVED


def test_someone_from_another_listing_is_not_let_in(stand_in):
    other = published(stand_in, places=1)
    seat = stand_in.take_place("A1")
    ours = published(stand_in, token="another-token")
    other.verify(other.claimed_arrival(query_of(seat)))
    with pytest.raises(UserError, match=r"no record|does not belong"):
        ours.verify(ours.claimed_arrival(query_of(seat)))


def test_a_malformed_id_is_refused_before_any_call(stand_in):
    platform = published(stand_in)
    query = query_of(stand_in.take_place("A1"))
    for value in ["", "a/b", "x" * 65, "{{%SESSION_ID%}}", "é", "A1\n"]:
        with pytest.raises(UserError, match="This study takes people from"):
            platform.claimed_arrival(query | {"SESSION_ID": value, "assignmentId": value})


def test_a_dead_endpoint_is_named_and_nothing_is_in_doubt(stand_in):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        platform = with_connection(client_of(stand_in), url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(Unavailable, match=r"Prolific could not be reached|Amazon closed the service"):
            platform.account()


@pytest.mark.parametrize("url", ["127.0.0.1", "http://", "http://127.0.0.1:port", "http://me:hush@127.0.0.1"])
def test_a_malformed_address_is_explained_without_being_quoted(url):
    for platform in (Prolific, MTurk):
        with pytest.raises(Refused, match=r"TURNLOOM_(PROLIFIC_URL|MTURK_ENDPOINT)") as raised:
            platform(LISTING, stand_in_connection(url)).account()
        assert "hush" not in str(raised.value)


@pytest.mark.parametrize("key", ["", "wrong-key-123", "wrong-key-123\nmore", "wrong-key-123é"])
def test_a_bad_credential_is_reported_without_being_quoted(stand_in, key, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(PlatformError, match=r"TURNLOOM_|keys in the environment") as raised:
        with_connection(client_of(stand_in), key=key).account()
    assert "wrong-key" not in str(raised.value) + caplog.text


def test_a_connection_never_shows_its_credentials(stand_in):
    connection = client_of(stand_in).connection
    shown = repr(connection) + connection.redact(f"sent {STAND_IN_KEY} and {STAND_IN_SECRET}")
    assert STAND_IN_KEY not in shown and STAND_IN_SECRET not in shown
