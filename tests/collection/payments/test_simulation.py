import json
from decimal import Decimal
from math import inf

import pytest

from collection.payments.platforms import platform_of
from collection.recruiters.base import Bonus
from collection.simulation.fakes.faults import Fault
from collection.simulation.fakes.server import Receipt
from collection.simulation.payment_audit import audit_payments


@pytest.mark.concurrency
@pytest.mark.parametrize("recruiter", ["prolific", "mturk"])
def test_a_rehearsal_with_faults_pays_everyone_once_within_its_budget(site_env, cli, recruiter):
    result = cli(
        *f"study simulate --name trial --dialogues 4 --recruiter {recruiter} --faults --json".split()
    )
    assert result.exit_code == 0, result.stderr
    figures = json.loads(result.stdout)
    assert [figures[key] for key in ("dialogues", "errors", "paid_twice", "unpaid")] == [4, 0, 0, 0]
    assert 0 < Decimal(figures["spent"]) <= Decimal(figures["budget"])
    assert {*Fault, "worker killed in mid-payment"} <= set(figures["faults"])
    assert recruiter == "mturk" or "repeated and reordered events" in figures["faults"]


def test_the_books_show_who_is_unpaid_and_who_was_paid_twice(lab):
    def count():
        receipts = audit_payments(lab.study, lab.fake, {})
        return receipts["unpaid"], receipts["paid_twice"]

    place = lab.finish()
    assert count() == (1, 0)
    lab.sync()
    assert count() == (0, 0)
    lab.fake.pay(Receipt(place.external_id, place.person, 1, 0))
    assert count() == (0, 1)
    assert audit_payments(lab.study, lab.fake, {})["budget_kept"]
    lab.study.budget = Decimal(lab.fake.spent_cents - 1) / 100
    assert not audit_payments(lab.study, lab.fake, {})["budget_kept"]


def test_the_books_count_a_repeated_bonus_that_prolific_does_not_show_yet(prolific):
    work, prolific.fake.bonus_delay = prolific.approved(), inf
    pay = platform_of(prolific.study).prepare_bonus(
        Bonus("1", work.external_id, work.person, Decimal(1), "Thanks")
    )
    pay(), pay()
    assert audit_payments(prolific.study, prolific.fake, {work.person: 100})["paid_twice"] == 1
