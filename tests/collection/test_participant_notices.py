"""What a participant is told when time runs out, a study stops, or they pass over an item."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from collection.models import Assignment, Flag, Item, Turn
from collection.studies import lifecycle
from collection.workflow import assignments
from tests.collection.crowd import Visitor, Worker, fresh, open_study
from tests.collection.invariants import check_invariants

pytestmark = pytest.mark.django_db


def expire():
    Assignment.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


def test_more_time_takes_back_an_item_that_is_still_free():
    slow = Visitor.at_work(study := open_study(target=1))
    expire()
    assignments.sweep(study.pk)
    assert "You have more time" in slow.post(action="extend", text="Slowly").page
    assert Item.objects.get().state == "held"


@pytest.mark.parametrize("fields", [{"action": "extend", "text": "Slowly"}, {"text": "Slowly" * 99}])
def test_an_item_that_has_gone_is_not_called_kept_and_a_late_reply_is_paid(fields):
    slow = Visitor.at_work(study := open_study(target=1, reward=Decimal(1), budget=Decimal(20)))
    expire()
    Worker(study)
    page = slow.post(**fields).page
    assert "moved on without you" in page and "Slowly</textarea>" in page
    assert "kept for you" not in page and "You have more time" not in page
    page = slow.post(text="Slowly does it?").page
    assert "too late to join that conversation" in page and "0.20 USD" in page
    check_invariants(study)


@pytest.mark.parametrize("lapses_first", [True, False])
@pytest.mark.parametrize("comes_back_by", ["reloading", "asking for time"])
def test_a_closed_study_hands_nothing_back(lapses_first, comes_back_by):
    study = open_study(reward=Decimal(1))
    slow = Visitor.at_work(study).post(text="Tea?")
    for step in (expire, lambda: lifecycle.close(study))[:: 1 if lapses_first else -1]:
        step()
    slow.get() if comes_back_by == "reloading" else slow.post(action="extend")
    assert slow.heading == "This study has closed" and not Item.objects.filter(state="held").exists()
    assert fresh(study).committed == Decimal("0.20")
    check_invariants(study)


def test_an_answer_after_the_assignment_has_ended_is_not_called_a_repeat():
    slow = Visitor.at_work(study := open_study())
    expire()
    lifecycle.close(study)
    assert "That was not saved" in slow.post(text="Tea?").page and not Turn.objects.exists()


@pytest.mark.parametrize(("target", "heading"), [(1, "Sorry, there is no"), (2, "Start a conversation")])
def test_a_report_is_thanked_on_whichever_page_follows_even_if_sent_twice(target, heading):
    study = open_study(target=target, items_per_assignment=1)
    Worker(study).answer("Rude?")
    reader = Visitor.at_work(study)
    item = Item.objects.get(state="held")
    for _ in range(2):
        assert "Thank you for reporting" in reader.post(action="report", turn=1, item=item.pk).page
        assert reader.heading.startswith(heading)
    assert Flag.objects.get().kind == "reported"


def test_a_skip_is_acknowledged_once():
    visitor = Visitor.at_work(open_study(target=5))
    assert "You skipped that one" in visitor.post(action="skip").page
    assert "You skipped" not in visitor.post(text="Tea?").page


def test_someone_stopped_by_a_pause_is_told_so_and_not_that_the_work_is_finished():
    study = open_study(target=1, schedule="rounds", pause_between_rounds=True)
    visitor = Visitor.at_work(study).post(text="Tea?")
    assert visitor.heading == "This study is paused" and "finished, or" not in visitor.page
