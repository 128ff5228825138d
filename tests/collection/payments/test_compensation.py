import pytest

from collection.payments.actions import decisions
from collection.payments.models import State, Substate
from collection.payments.paying import payouts
from collection.simulation.fakes.mturk_state import MTurkError
from collection.studies import lifecycle


def refuse(*arguments):
    raise MTurkError("Not just now.")


@pytest.fixture
def dropout(mturk):
    place = mturk.arrive(items=1)
    mturk.fake.leave(place)
    lifecycle.close(mturk.study)
    return place


@pytest.mark.parametrize(
    "read", ["list_qualification_types", "list_hits_for_qualification_type", "list_assignments_for_hit"]
)
def test_a_compensation_hit_that_cannot_be_read_cannot_be_paid_by_hand_or_cancelled(
    mturk, dropout, monkeypatch, read
):
    mturk.settle()
    with monkeypatch.context() as patch:
        patch.setattr(mturk.fake, f"_{read}", refuse)
        mturk.an_hour_passes()
        mturk.sync()
    payment = mturk.payment(dropout)
    assert not (decisions.may_mark_paid(payment) or decisions.may_reject(payment))
    assert "Not just now" in mturk.study.recruitment.problem
    mturk.fake.do_hosted_hits()
    mturk.settle()
    assert (mturk.payment(dropout).state, mturk.paid()) == (State.CONFIRMED, [30])


def test_a_compensation_hit_that_was_refused_can_be_paid_by_hand(mturk, dropout, monkeypatch):
    monkeypatch.setattr(mturk.fake, "_create_hit", refuse)
    mturk.settle()
    assert mturk.payment(dropout).state == State.FAILED and decisions.may_mark_paid(mturk.payment(dropout))


def test_an_offer_is_known_by_its_substate_and_not_by_its_note(mturk, dropout):
    mturk.settle()
    mturk.study.payments.update(note="Other words.")
    assert mturk.payment(dropout).substate == Substate.ON_OFFER
    assert not payouts.in_progress(mturk.study).exists()
