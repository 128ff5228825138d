"""The running totals against a plain sum."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest
from django.db import connection

from collection.payments.ledger import entries
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.models import NEEDS_ATTENTION, UNPAID, Kind, State
from tests.collection.crowd import open_study
from tests.collection.payments.conftest import assert_totals_are_right
from tests.collection.payments.recounting import recount


def write_at_random(study, rng):
    amount, state = Decimal(rng.randint(1, 99_999)) / 100, rng.choice(State.values)
    rows = list(study.payments.order_by("pk"))
    match rng.choice(["add", "move", "change"]) if rows else "add":
        case "add":
            new = [
                entries.new_payment(study, str(rng.random()), rng.choice(Kind.values), amount, person=person)
                for person in rng.choices("ABCDEFGH", k=3)
            ]
            entries.add(study.pk, new)
        case "move":
            entries.move(rng.choice(rows), state, **entries.priced(study, amount))
        case "change":
            entries.change(
                study.pk, study.payments.filter(state=rng.choice(rows).state, amount__lt=amount), state=state
            )


@pytest.fixture
def study(researcher, monkeypatch):
    monkeypatch.setattr(entries, "BATCH", 2)
    return open_study(researcher, fee_percent=Decimal("33.33"))


def test_the_totals_are_the_plain_sums_after_every_write_and_after_a_recount(study):
    rng = random.Random(1)
    for _ in range(30):
        write_at_random(study, rng)
        assert_totals_are_right(study)
    recount(study)
    assert_totals_are_right(study)
    rows, totals = list(study.payments.all()), LedgerTotals(study)
    assert totals.unpaid == sum(row.amount for row in rows if row.state in UNPAID)
    assert totals.cost == sum(row.cost for row in rows if row.state != State.REJECTED)
    assert totals.needing_attention == sum(row.state in NEEDS_ATTENTION for row in rows)


def test_a_write_that_dies_at_any_statement_leaves_the_totals_right(study):
    rng = random.Random(0)

    def dies_now_and_then(execute, sql, *arguments):
        if "payments_" in sql and rng.random() < 0.08:
            raise InterruptedError
        return execute(sql, *arguments)

    for _ in range(40):
        with suppress(InterruptedError), connection.execute_wrapper(dies_now_and_then):
            write_at_random(study, rng)
        assert_totals_are_right(study)
    assert study.payments.exists()


@pytest.mark.concurrency
@pytest.mark.django_db(transaction=True)
def test_racing_writers_leave_the_totals_right(study):
    def write(seed):
        rng = random.Random(seed)
        try:
            for _ in range(12):
                write_at_random(study, rng)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert_totals_are_right(study)
