"""Writing, judging and regrowing."""

import pytest
from django.db import IntegrityError, transaction

from collection.models import Flag, Item, Turn
from collection.workflow import answers, arrivals, assignments, decisions, people
from collection.workflow.arrivals import NotAdmitted
from tests.collection.crowd import Worker, fill, fresh, open_study, texts
from tests.collection.invariants import check_invariants
from turnloom_core.foundation.errors import UserError

pytestmark = pytest.mark.django_db


def one_dialogue(length, **settings):
    """A study of one dialogue, grown to `length` turns, with an item an assignment."""
    study = open_study(**{"target": 1, "items_per_assignment": 1} | settings)
    for number in range(1, length + 1):
        Worker(study).answer(f"Turn {number}")
    return study, study.dialogues.get()


def test_six_people_write_a_dialogue_and_a_seventh_judges_its_last_turn():
    study, dialogue = one_dialogue(6)
    assert dialogue.state == "growing"
    Worker(study).answer()
    assert fresh(dialogue).state == "finished"
    assert texts(dialogue) == [f"Turn {number}" for number in range(1, 7)]
    assert len({item.participant_id for item in dialogue.items.all()}) == 7


def test_nobody_is_given_their_own_question_or_any_dialogue_twice():
    study = open_study(target=2)
    worker = Worker(study)
    assert worker.finish().ending == "no_work"
    assert [item.position for item in worker.participant.items.all()] == [1, 1]
    with pytest.raises(NotAdmitted, match="already been in them"):
        arrivals.begin(study.pk, worker.participant)


def test_the_database_itself_refuses_a_second_seat_holder_or_live_turn():
    study, dialogue = one_dialogue(1, target=2)
    first, holder, other = dialogue.items.get(), Worker(study), Worker(study)
    other.answer()
    clashes = [
        lambda: dialogue.items.create(
            assignment=first.assignment, participant=first.participant, position=2, state="lapsed"
        ),
        lambda: dialogue.items.create(assignment=other.assignment, participant=other.participant, position=2),
        lambda: dialogue.turns.create(position=1, text="Again", author=holder.participant),
    ]
    for clash in clashes:
        with pytest.raises(IntegrityError), transaction.atomic():
            clash()


def test_one_objection_only_flags_a_turn_and_a_second_prunes_it():
    study, dialogue = one_dialogue(2)
    first = Worker(study).object("A first idea")
    assert texts(dialogue) == ["Turn 1", "Turn 2"]
    assert (first.reason, first.unused_text) == ("It does not follow.", "A first idea")
    assert list(dialogue.flags.values_list("kind", flat=True)) == ["doubted"]

    Worker(study).object("A better turn")
    assert texts(dialogue) == ["Turn 1", "A better turn"]
    assert dialogue.turns.get(state="pruned").text == "Turn 2"
    assert fresh(dialogue).flag_count == 0
    check_invariants(study)


@pytest.mark.parametrize("length", [1, 6])
def test_with_one_vote_an_opener_or_a_last_turn_is_replaced_and_judged_again(length):
    study, dialogue = one_dialogue(length, votes_to_prune=1)
    Worker(study).object("Instead")
    assert texts(dialogue)[length - 1 :] == ["Instead"]
    assert Worker(study).item.position == length + 1


@pytest.mark.parametrize("missing", ["reason", "text"])
def test_an_objection_takes_a_reason_and_as_much_writing_as_a_reply(missing):
    study, _ = one_dialogue(1)
    worker = Worker(study)
    answer = answers.Answer(plausible=False, **{"reason": "Odd", "text": "Better"} | {missing: " "})
    with pytest.raises(UserError) as refused:
        answers.submit(*worker.on(None), answer)
    assert refused.value.field == missing
    assert fresh(worker.assignment).items_done == 0


def test_a_skipped_dialogue_goes_to_someone_else_until_too_many_have_skipped_it():
    study, dialogue = one_dialogue(2)
    for _ in range(answers.SKIPS_TO_PRUNE):
        assert texts(dialogue) == ["Turn 1", "Turn 2"]
        answers.skip(*Worker(study).on(None))
    assert texts(dialogue) == ["Turn 1"]


def test_a_report_flags_the_turn_named_and_a_second_removes_it():
    study, dialogue = one_dialogue(3)
    answers.report(*Worker(study).on(None), 2)
    assert Flag.objects.get(kind="reported").turn.text == "Turn 2"
    assert len(texts(dialogue)) == 3
    answers.report(*Worker(study).on(None), 2)
    assert texts(dialogue) == ["Turn 1"]


def test_a_rejected_dialogue_is_replaced_and_the_rejection_can_be_undone():
    study = fill(open_study(target=1))
    dialogue = study.dialogues.get()
    decisions.reject(dialogue, "Dull")
    assert fresh(study).status == "open"
    decisions.reopen(dialogue)
    assert fresh(study).status == "collected"
    decisions.reject(dialogue, "Dull")
    assert fill(study).dialogues.filter(state="finished").exclude(pk=dialogue.pk).count() == 1


def test_a_cut_can_be_undone_until_someone_builds_on_it():
    study = fill(open_study(target=1))
    dialogue = study.dialogues.get()
    whole, finished_at = texts(dialogue), dialogue.finished_at
    decisions.cut(dialogue, 4)
    reader = Worker(study)
    item = reader.item
    decisions.undo_cut(dialogue)
    assert (texts(dialogue), dialogue.state, dialogue.finished_at) == (whole, "finished", finished_at)
    assert reader.answer(item=item).state == Item.State.LATE

    decisions.cut(dialogue, 4)
    Worker(study).answer()
    with pytest.raises(UserError, match="already written"):
        decisions.undo_cut(dialogue)
    check_invariants(study)


def test_a_correction_keeps_the_original_and_can_be_undone():
    _, dialogue = one_dialogue(1)
    turn = Turn.objects.get()
    decisions.correct(turn, "Turn one")
    assert (fresh(turn).text, texts(dialogue)) == ("Turn 1", ["Turn one"])
    decisions.correct(turn, "")
    assert texts(dialogue) == ["Turn 1"]


def test_outside_the_sample_only_flagged_dialogues_wait_for_review():
    study = open_study(target=3, turns=2, review_percent=0)
    Worker(study).answer(pasted=True)
    for assignment in study.assignments.all():
        assignments.release(assignment)
    states = fill(study).dialogues.order_by("pk").values_list("state", "reviews_wanted")
    assert list(states) == [("finished", 1), ("accepted", 0), ("accepted", 0)]


def test_a_sampled_study_has_unread_once_read_and_twice_read_dialogues():
    settings = {"review_percent": 50, "double_review_percent": 50, "items_per_assignment": 50}
    study = fill(open_study(target=40, turns=2, code="fixed", **settings))
    assert all(study.dialogues.filter(reviews_wanted=reviews).exists() for reviews in (0, 1, 2))


def test_blocking_regrows_what_a_person_wrote_or_last_judged():
    study = fill(open_study(target=1, items_per_assignment=1))
    dialogue = study.dialogues.get()
    people.block(dialogue.items.get(position=7).participant, None)
    assert (fresh(dialogue).state, dialogue.length) == ("growing", 6)

    author = dialogue.turns.get(position=3).author
    people.block(author, None)
    assert fresh(dialogue).length == 2
    with pytest.raises(NotAdmitted) as not_admitted:
        arrivals.begin(study.pk, author)
    assert not_admitted.value.reason == "not_eligible"
    assert fill(study).status == "collected"
    check_invariants(study)


def test_an_account_is_never_offered_a_dialogue_that_it_was_in(annotator):
    study = open_study(target=2, items_per_assignment=1, schedule="rounds")
    worker = Worker(study)
    people.tie_account(worker.participant, annotator)
    own = worker.answer().dialogue
    assert list(decisions.not_written_by(fill(study).dialogues, annotator)) == [
        study.dialogues.exclude(pk=own.pk).get()
    ]
