from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from collection.payments.ledger import decisions
from collection.payments.models import Stage, State
from collection.payments.paying import payouts
from collection.recruiters.stand_ins.mturk_state import Problem
from collection.studies import lifecycle


def refuse(*arguments):
    raise Problem("Not just now.")


@pytest.fixture
def leaver(mturk):
    seat = mturk.arrive(items=1)
    mturk.stand_in.leave(seat)
    lifecycle.close(mturk.study)
    return seat


@pytest.mark.parametrize(
    "read", ["list_qualification_types", "list_hits_for_qualification_type", "list_assignments_for_hit"]
)
def test_a_make_up_hit_that_cannot_be_read_cannot_be_paid_by_hand_or_cancelled(
    mturk, leaver, monkeypatch, read
):
    mturk.settle()
    with monkeypatch.context() as patch:
        patch.setattr(mturk.stand_in, f"_{read}", refuse)
        mturk.an_hour_passes()
        mturk.sync()
    payment = mturk.payment(leaver)
    assert not (decisions.may_mark_paid(payment) or decisions.may_reject(payment))
    assert "Not just now" in mturk.study.recruitment.problem
    mturk.stand_in.do_hosted_hits()
    mturk.settle()
    assert (mturk.payment(leaver).state, mturk.paid()) == (State.CONFIRMED, [30])


def test_a_make_up_hit_that_was_refused_can_be_paid_by_hand(mturk, leaver, monkeypatch):
    monkeypatch.setattr(mturk.stand_in, "_create_hit", refuse)
    mturk.settle()
    assert mturk.payment(leaver).state == State.FAILED and decisions.may_mark_paid(mturk.payment(leaver))


def test_an_offer_stored_as_a_note_gets_its_stage_and_the_wording_no_longer_matters(mturk, leaver):
    mturk.settle()
    mturk.study.payments.update(stage="")
    migration = import_module("collection.payments.migrations.0003_stages_and_offers")
    migration.fill_in(apps, SimpleNamespace(connection=connection))
    mturk.study.payments.update(note="Other words.")
    assert mturk.payment(leaver).stage == Stage.ON_OFFER and not payouts.under_way(mturk.study).exists()
