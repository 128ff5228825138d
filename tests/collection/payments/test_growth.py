"""Work does not grow with what is settled. It is counted in SQLite's own steps, and in calls to Prolific."""

from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from collection.models import Assignment
from collection.payments.actions import bonuses
from collection.payments.ledger import debts, entries, sheets
from collection.payments.ledger.erasure import erase_remarks
from collection.payments.models import Kind, State
from collection.payments.sync import sync
from collection.payments.tasks import record_debts
from collection.recruiters.prolific.api import PAGE_SIZE
from collection.simulation.fakes.prolific_state import FakeSubmission
from tests.collection.crowd import open_study

MORE = 300
LONG_AGO = "2020-01-01T00:00:00Z"


def steps_in(work):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite counts its steps")
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    try:
        work()
    finally:
        connection.connection.set_progress_handler(None, 1)
    return len(steps)


def assert_no_growth(settle, works):
    """Reading a row takes several steps, so less than one a row means that the rows were not read."""
    counts = []
    for rows in (PAGE_SIZE + 1, MORE):
        settle(rows)
        counts.append({name: steps_in(work) for name, work in works.items()})
    assert {name: more for name in works if (more := counts[1][name] - counts[0][name]) >= MORE} == {}


def opening(client, study, *names, **query):
    def open_page(name):
        assert client.get(reverse(f"payments:{name}", args=[study.pk]), query).status_code == 200

    return {f"{name} {query}": lambda name=name: open_page(name) for name in names}


def add_finished_work(study, visits):
    person = study.participants.get_or_create(platform_id=f"Regular{len(visits)}")[0]
    ended = {"state": "ended", "ending": "done", "ended_at": timezone.now(), "expires_at": timezone.now()}
    Assignment.objects.bulk_create(
        Assignment(
            study=study,
            participant=person,
            external_id=external_id,
            earned=study.reward,
            cost=study.place_cost,
            **ended,
        )
        for external_id in visits
    )
    debts.record_work(study)


def add_approved_work(lab, count):
    (listed,) = lab.fake.studies.values()
    old = [
        FakeSubmission(listed, f"Regular{count}", status="APPROVED", started_at=LONG_AGO)
        for _ in range(count)
    ]
    listed.submissions[:0] = old
    listed.fields["total_available_places"] += count
    lab.fake.submissions |= {each.id: each for each in old}
    add_finished_work(lab.study, [each.id for each in old])
    entries.change(
        lab.study.pk,
        lab.study.payments.filter(person=f"Regular{count}"),
        state=State.CONFIRMED,
        method="approval",
    )
    lab.study.recruitment.update(synced_at=None)
    lab.sync()
    return old


@pytest.fixture
def rich(prolific_lab):
    return prolific_lab(budget=Decimal(10_000)).as_if_published()


def test_a_prolific_studys_sync_and_pages_do_not_read_settled_rows(rich, client_for, researcher):
    pages, work = client_for(researcher), rich.approved()
    works = {
        "sync": lambda: sync(rich.study.pk),
        "bonus": lambda: bonuses.give_bonus(work, Decimal(1), "Thanks", uuid4().hex, None),
        "erasure": lambda: erase_remarks(work.assignment.participant),
        "sync that pays": lambda: sync(rich.study.pk),
        **opening(pages, rich.study, "recruiting", "ledger", "entries", "differences", "top_up"),
    }
    assert_no_growth(lambda rows: add_approved_work(rich, rows), works)


def test_sheets_and_their_pages_do_not_read_settled_rows(researcher, client_for):
    study, pages = open_study(researcher, reward=Decimal(1), budget=Decimal(10_000)), client_for(researcher)

    def settle(rows):
        add_finished_work(study, [uuid4().hex for _ in range(rows)])
        sheets.mark_sheet_paid(sheets.make_sheet(study, None), None)
        entries.add(study.pk, [entries.new_payment(study, uuid4().hex, Kind.BONUS, Decimal(1), person="A1")])

    works = {
        **opening(pages, study, "ledger", "sheets", "entries"),
        **opening(pages, study, "entries", state="owed"),
        **opening(pages, study, "entries", state="confirmed"),
        **opening(pages, study, "entries", state="attention"),
        **opening(pages, study, "entries", person="A1"),
        "recording": lambda: record_debts.work(None),
        "making": lambda: sheets.make_sheet(study, None),
        "downloading": lambda: list(sheets.sheet_rows(study.sheets.latest("number"))),
        "marking": lambda: sheets.mark_sheet_paid(study.sheets.latest("number"), None),
    }
    assert_no_growth(settle, works)


def test_a_sync_reads_one_page_of_old_submissions_and_still_finds_the_old_ones_that_change(rich, monkeypatch):
    late, returned = rich.arrive("A1", items=0), rich.arrive("A2")
    rich.fake.leave(late, timed_out=True)
    add_approved_work(rich, 2 * PAGE_SIZE)
    (listed,) = rich.fake.studies.values()
    listed.submissions.sort(key=lambda each: each.participant)
    rich.fake.submit(late), rich.fake.leave(returned)
    queries, answer = [], rich.fake._list_submissions
    monkeypatch.setattr(rich.fake, "_list_submissions", lambda query: queries.append(query) or answer(query))
    rich.sync()
    assert [query["page"] for query in queries if "status" not in query] == ["1"]
    changed = rich.study.submissions.exclude(person__startswith="Regular").order_by("person")
    assert [each.status for each in changed] == ["submitted", "returned"]
