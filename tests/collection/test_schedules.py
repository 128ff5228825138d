"""The order in which work is handed out, and where dialogues come from."""

from collections import Counter

import pytest

from collection.models import Item
from collection.studies import lifecycle, openers
from collection.studies.openers import Opener
from collection.workflow import decisions
from collection.workflow.errors import InvalidField
from tests.collection.crowd import Worker, draft_study, fill, fresh, open_study, texts
from tests.collection.invariants import check_invariants
from turnloom_core.foundation.errors import UserError

pytestmark = pytest.mark.django_db


def positions_handed_out():
    return list(Item.objects.order_by("pk").values_list("position", flat=True))


@pytest.mark.parametrize(
    ("schedule", "order"), [("rolling", [1, 2, 3, 1, 2, 3]), ("rounds", [1, 1, 2, 2, 3, 3])]
)
def test_rolling_goes_deep_and_rounds_go_wide(schedule, order):
    fill(open_study(turns=2, schedule=schedule, items_per_assignment=1))
    assert positions_handed_out() == order


def test_a_round_waits_for_its_slowest_person():
    study = open_study(schedule="rounds", items_per_assignment=1)
    slow = Worker(study)
    assert fill(study).current_round == 1
    slow.answer()
    assert fresh(study).current_round == 2


def test_a_researcher_can_look_and_cut_between_rounds():
    study = fill(open_study(schedule="rounds", pause_between_rounds=True, items_per_assignment=1))
    assert (study.paused_by, positions_handed_out()) == ("round", [1, 1])
    decisions.cut(study.dialogues.first(), 1)
    lifecycle.launch(study)
    assert (fill(study).paused_by, positions_handed_out()[2:]) == ("round", [1, 2, 2])


@pytest.mark.parametrize("schedule", ["rolling", "rounds"])
def test_raising_the_target_brings_a_collected_study_back_to_life(schedule):
    study = fill(open_study(target=1, turns=2, schedule=schedule))
    lifecycle.update_study(study, target=3)
    assert fill(study).complete_dialogues == 3


def test_scenarios_fill_evenly_even_after_rejections():
    study = fill(open_study(target=6, turns=2, scenarios=["Food: order lunch", "Travel", "Tea at 4:30"]))
    for dialogue in study.dialogues.filter(topic="Food"):
        decisions.reject(dialogue, "Dull")
    topics = Counter(fill(study).dialogues.filter(state="finished").values_list("topic", flat=True))
    assert topics == {"Food": 2, "Travel": 2, "Tea at 4:30": 2}


@pytest.mark.parametrize("schedule", ["rolling", "rounds"])
def test_uploaded_openers_are_all_used_and_the_rest_invented(schedule):
    study = draft_study(target=3, turns=3, schedule=schedule)
    uploads = [Opener(turns=["Tea?"], topic="Drinks"), Opener(turns=["Ready?", "Nearly."])]
    assert openers.add_openers(study, [*uploads, Opener(turns=["tea"])]) == 2
    assert openers.add_openers(study, uploads) == 0
    lifecycle.launch(study)
    tea, ready, invented = fill(study).dialogues.order_by("pk")
    assert (texts(tea)[0], texts(ready)[:2], len(texts(invented))) == ("Tea?", ["Ready?", "Nearly."], 3)
    assert study.complete_dialogues == 3
    check_invariants(study)


def test_rounds_begin_at_the_turn_after_uploaded_openers():
    study = draft_study(target=1, schedule="rounds", pause_between_rounds=True)
    openers.add_openers(study, [Opener(turns=["Tea?"])])
    lifecycle.launch(study)
    assert Worker(study).item.position == 2


def test_an_uploaded_opener_cannot_be_entered_again():
    study = draft_study(schedule="rounds")
    openers.add_openers(study, [Opener(turns=["Would you like tea?"])])
    lifecycle.launch(study)
    with pytest.raises(InvalidField, match="already thought of"):
        Worker(study).answer("would you like tea")


@pytest.mark.parametrize("faulty", [[], ["Hello", " "], ["a", "b", "c"], ["NUL\0"], ["long " * 1000]])
def test_one_faulty_opener_is_named_and_nothing_is_added(faulty):
    study = draft_study(turns=2)
    with pytest.raises(UserError, match="Opener 2: "):
        openers.add_openers(study, [Opener(turns=["Fine?"]), Opener(turns=faulty)])
    assert not study.dialogues.exists()
