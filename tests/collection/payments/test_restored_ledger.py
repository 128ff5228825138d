"""Work is paid as a bonus after a backup, the backup is restored, and Prolific then undoes the return."""

from datetime import timedelta
from math import inf

import pytest
from django.db import transaction
from django.db.models import F

from collection.payments.actions import decisions
from collection.payments.alerts import alerts_for
from collection.payments.ledger import debts
from collection.payments.models import State


def pay_and_restore(lab, place=None):
    """Rolling back stands for the restore: the ledger forgets the bonus, and Prolific does not."""
    backup = transaction.savepoint()
    lab.fake.leave(place := place or lab.arrive(items=1))
    lab.settle()
    transaction.savepoint_rollback(backup)
    assert len(lab.paid()) == 1
    debts.after_restore()
    lab.fake.undo_return(place.external_id)
    return place


def days_pass(lab, days):
    lab.study.assignments.update(started_at=F("started_at") - timedelta(days=days))
    lab.study.payments.update(created_at=F("created_at") - timedelta(days=days))
    lab.settle()


@pytest.mark.parametrize(("items", "cents"), [(1, 30), (2, 60)])
@pytest.mark.parametrize("debt_is_in_the_backup", [True, False])
def test_it_is_not_approved_on_top_of_its_bonus(prolific, items, cents, debt_is_in_the_backup):
    place = prolific.arrive(items=items)
    if debt_is_in_the_backup:
        prolific.fake.leave(place)
        prolific.sync()
    prolific.fake.bonus_delay = inf  # Prolific does not show the bonus yet.
    pay_and_restore(prolific, place)
    prolific.sync()
    assert prolific.paid() == [cents]
    prolific.fake.bonus_delay = 0
    prolific.settle(), prolific.settle()
    assert (prolific.payment(place).state, prolific.paid()) == (State.HELD, [cents])
    decisions.mark_paid(prolific.payment(place), None)
    prolific.sync()
    prolific.fake.approve_on_site(place.external_id)  # As it would after 21 days.
    assert prolific.paid() == [cents]


@pytest.mark.parametrize("work_is_in_the_backup", [True, False])
def test_if_nobody_decides_it_is_returned_before_prolific_approves_it(prolific, work_is_in_the_backup):
    place = pay_and_restore(prolific, prolific.arrive(items=1) if work_is_in_the_backup else None)
    prolific.settle(), prolific.settle()
    days_pass(prolific, 17)
    assert prolific.fake.submissions[place.external_id].status == "AWAITING REVIEW"
    days_pass(prolific, 1)
    prolific.fake.approve_on_site(place.external_id)
    assert (prolific.fake.submissions[place.external_id].status, prolific.paid()) == ("RETURNED", [30])


def test_if_it_cannot_be_returned_the_researcher_is_told(prolific):
    prolific.fake.behaviour.researcher_can_return = False
    place = prolific.arrive(items=1)
    pay_and_restore(prolific, place)
    prolific.settle(), prolific.settle()
    days_pass(prolific, 18)
    assert "A1 may have been paid already" in alerts_for(prolific.study)[0].why


def test_work_that_had_no_bonus_is_approved_once_the_record_has_caught_up(prolific):
    prolific.finish()
    debts.after_restore()
    prolific.settle()
    assert prolific.paid() == [60]


def test_without_a_restore_part_work_paid_on_prolifics_site_is_not_approved_either(prolific):
    place = prolific.arrive(items=1)
    prolific.fake.leave(place)
    prolific.sync()
    prolific.fake.submissions[place.external_id].bonuses.append(30)
    prolific.fake.undo_return(place.external_id)
    prolific.settle()
    assert (prolific.payment(place).state, prolific.paid()) == (State.HELD, [])
