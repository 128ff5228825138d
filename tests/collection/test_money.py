"""Pay, the budget and the forecast."""

from decimal import Decimal

import pytest
from django.db import IntegrityError, transaction

from collection.models import Study
from collection.studies import lifecycle, openers
from collection.studies.forecast import forecast
from collection.workflow import answers, arrivals, assignments, budget, decisions, schedule
from collection.workflow.arrivals import NotAdmitted
from tests.collection.crowd import Visitor, Worker, draft_study, fill, fresh, open_study, sentence
from tests.collection.invariants import check_invariants
from turnloom_core.foundation.errors import UserError

pytestmark = pytest.mark.django_db
ONE = Decimal(1)


def test_the_forecast_counts_items_fees_people_and_hourly_pay():
    study = draft_study(target=1400, reward=Decimal("0.60"), fee_percent=Decimal(25), expected_loss_percent=0)
    expected = forecast(study)
    assert (expected.items, expected.cost, expected.fees) == (9800, Decimal(1470), Decimal(294))
    assert (expected.assignments, expected.fewest_people) == (1964, 491)
    assert expected.hourly_pay == Decimal("12.34")
    assert study.budget == expected.budget_needed == Decimal("1617.75")


def test_expected_losses_and_checks_raise_the_forecast_and_uploads_lower_it():
    plain = {"target": 100, "reward": ONE, "expected_loss_percent": 0}
    base = forecast(draft_study(**plain)).items
    assert forecast(draft_study(**plain | {"check_percent": 30})).items == 1000
    assert forecast(draft_study(**plain | {"expected_loss_percent": 10})).items > base * 1.2
    study = draft_study(**plain)
    openers.add_openers(study, [openers.Opener(turns=[sentence()]) for _ in range(150)])
    assert forecast(study).items == base - 100


def test_the_forecast_learns_from_losses_and_ends_at_the_real_cost():
    study = open_study(target=4, turns=2, reward=ONE, budget=Decimal(100), expected_loss_percent=0)
    before = forecast(study).cost
    for dialogue in fill(study).dialogues.all():
        decisions.cut(dialogue, 1)
    after = forecast(fresh(study))
    assert after.budget_needed > after.cost > 2 * before
    assert forecast(fill(study)).cost == study.committed == 2 * before


@pytest.mark.parametrize("schedule_name", ["rolling", "rounds"])
@pytest.mark.parametrize("recruiter", ["link", "panel"])
def test_a_short_budget_finishes_whole_dialogues_then_pauses_and_says_what_it_needs(schedule_name, recruiter):
    study = open_study(
        target=12, turns=2, reward=ONE, budget=Decimal(8), schedule=schedule_name, recruiter=recruiter
    )
    fill(study)
    assert (study.state, study.paused_by) == ("paused", "budget")
    assert study.count("growing") == 0 < study.count("finished") < 12
    with pytest.raises(UserError, match=f"needs {budget.shortfall(study)} USD more"):
        lifecycle.launch(study)

    lifecycle.update_study(study, budget=study.budget + budget.shortfall(study))
    assert fill(study).complete_dialogues == 12
    check_invariants(study)


def test_a_researchers_pause_outlasts_a_pause_for_money():
    study = fill(open_study(target=12, turns=2, reward=ONE, budget=Decimal(4)))
    assert study.paused_by == "budget"
    lifecycle.pause(study)
    lifecycle.update_study(study, budget=None)
    assert (study.state, study.paused_by) == ("paused", "researcher")


def test_the_budget_cannot_be_passed_by_any_route():
    study = open_study(reward=ONE, budget=Decimal(4))
    Worker(study)
    Study.objects.update(committed=4)
    attempts = [
        lambda: lifecycle.update_study(study, budget=Decimal("3.99")),
        lambda: lifecycle.update_study(study, fee_percent=ONE),
        lambda: arrivals.begin(study.pk, expected=True),
    ]
    for attempt in attempts:
        with pytest.raises(UserError):
            attempt()
    with pytest.raises(IntegrityError), transaction.atomic():
        Study.objects.update(committed=5)
    assert fresh(study).committed == 4


def test_pay_is_the_same_whatever_the_verdict_and_whatever_others_vote():
    study = open_study(target=1, reward=ONE, items_per_assignment=1, budget=Decimal(50))
    author = Worker(study)
    author.answer()
    objectors = [Worker(study).object() for _ in range(2)]
    outvoted, replier = Worker(study).object(), Worker(study).answer()
    assert author.participant.turns.get().state == "pruned"
    paid = [author.assignment, *(item.assignment for item in [*objectors, outvoted, replier])]
    assert [fresh(assignment).earned for assignment in paid] == [ONE] * 5


@pytest.mark.parametrize(
    ("recruiter", "platform_id", "ending", "earned"),
    [
        ("prolific", "confirmed", "no_work", ONE),
        ("link", "invited", "no_work", Decimal("0.20")),
        ("link", None, "too_late", 0),
        ("panel", "made up", "too_late", 0),
    ],
)
def test_only_someone_who_is_vouched_for_is_paid_for_coming(recruiter, platform_id, ending, earned):
    study = open_study(target=1, reward=ONE, budget=Decimal(50), recruiter=recruiter)
    slow = arrivals.begin(study.pk, platform_id=platform_id)
    Worker(study)
    arrivals.consent(slow, 1)
    assert (slow.ending, slow.items_done, slow.earned) == (ending, 0, earned)
    assert slow.cost == study.with_fees(earned)


def test_made_up_panel_ids_get_no_money_and_no_code_without_an_answer():
    study = open_study(target=1, reward=ONE, budget=Decimal(50), recruiter="panel")
    ids = (f"{study.join_path}?participantId={number}" for number in range(5))
    skipper, holder, slow = (Visitor(next(ids)) for _ in range(3))
    skipper.post(action="consent").post(action="skip")
    holder.post(action="consent")
    strangers = [skipper, slow.post(action="consent"), Visitor(next(ids))]
    lifecycle.pause(study)
    strangers.append(Visitor(next(ids)))
    assert all("return the task" in each.page and "completion-code" not in each.page for each in strangers)
    assert "completion-code" in holder.post(text=sentence()).page
    assert fresh(study).committed == ONE


def test_skipping_everything_earns_nothing():
    worker = Worker(open_study(target=20, reward=ONE, recruiter="panel"))
    while worker.item:
        answers.skip(*worker.on(None))
    assert (fresh(worker.assignment).ending, worker.assignment.earned) == ("stopped", 0)


@pytest.mark.parametrize(("stop", "items_done"), [(lifecycle.pause, 5), (lifecycle.close, 1)])
def test_new_arrivals_stop_first_and_those_inside_finish_and_are_paid(stop, items_done):
    study = open_study(target=10, reward=ONE, recruiter="panel")
    inside = Worker(study)
    stop(study)
    with pytest.raises(NotAdmitted):
        arrivals.begin(study.pk)
    finished = inside.finish()
    assert (finished.items_done, finished.earned, finished.is_complete) == (items_done, ONE, True)


def test_lowering_the_target_cuts_nobody_off():
    study = open_study(target=5, reward=ONE, items_per_assignment=1)
    workers = [Worker(study) for _ in range(3)]
    lifecycle.update_study(study, target=1)
    assert [worker.finish().earned for worker in workers] == [ONE] * 3


def test_places_open_only_for_work_that_exists_and_money_that_is_there():
    study = open_study(target=12, reward=ONE, recruiter="panel", schedule="rounds")
    assert schedule.places_wanted(study) == 3
    workers = [Worker(study) for _ in range(3)]
    assert schedule.places_wanted(fresh(study)) == 0
    assignments.release(workers[0].assignment)
    assert schedule.places_wanted(fresh(study)) == 1
    Study.objects.update(committed=study.budget)
    assert schedule.places_wanted(fresh(study)) == 0
