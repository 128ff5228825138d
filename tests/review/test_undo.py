import pytest

from collection import withdrawal
from collection.review import verdicts
from collection.review.masking import mask
from collection.review.models import Edit
from collection.studies import lifecycle, openers
from collection.workflow import decisions
from tests.collection.crowd import Worker, draft_study, fill, fresh, open_study, texts
from tests.review.test_old_pages import PRIVATE
from tests.review.test_review import give, state


@pytest.mark.parametrize("since", ["ruled", "cut", "withdrawn"])
def test_undo_passes_over_a_verdict_that_can_no_longer_be_taken_back(
    make_study, finish, annotator, researcher, queue_page, since
):
    study = make_study()
    earlier, last = finish(study), finish(study)
    old = queue_page(annotator, study).press("Accept").press("Offensive")
    if since == "ruled":
        give(last, researcher, "accept", verdicts.rule)
    elif since == "cut":
        decisions.cut(last, 2)
    else:
        withdrawal.withdraw(last.live_turns().last().author)
    told = old.press("Undo")
    assert "the verdict stands" in told.said and state(earlier) == "accepted"
    assert told.press("Undo").dialogue == earlier and state(earlier) == "finished"


def test_undo_passes_over_a_cut_that_is_being_written_again(researcher, queue_page):
    study = fill(open_study(researcher, target=2, turns=3, double_review_percent=0))
    first = queue_page(researcher, study)
    first.press("Accept").press("Cut here", 2)
    Worker(study).answer()
    assert queue_page(researcher, study).press("Undo").dialogue == first.dialogue


def test_undo_takes_back_each_edit_before_the_previous_verdict(make_study, finish, annotator, queue_page):
    study = make_study()
    previous, dialogue = finish(study), finish(study, PRIVATE)
    page = queue_page(annotator, study).press("Accept").press("Save", topic="tea").press("Mask", 1)
    page = page.press("Mask", 1, words_1="Ann").press("Undo")
    assert (texts(dialogue)[0], state(previous)) == ("Ask Ann on [phone] abuot it.", "accepted")
    page = page.press("Undo").press("Undo")
    assert (texts(dialogue), fresh(dialogue).topic, state(previous)) == (PRIVATE, "", "accepted")
    assert page.press("Undo").dialogue == previous


def test_undo_after_a_mask_leaves_a_ruling(make_study, finish, ruling_page):
    dialogue = finish(make_study(), PRIVATE)
    ruling_page(dialogue).press("Accept")
    page = ruling_page(dialogue).press("Mask", 1).press("Undo")
    assert (texts(dialogue), state(dialogue)) == (PRIVATE, "accepted")
    other_tab = ruling_page(dialogue)
    page.press("Undo")
    assert state(dialogue) == "finished" and "already undone" in other_tab.press("Undo").said


def test_going_back_through_verdicts_unmasks_nothing(make_study, finish, annotator, queue_page):
    study = make_study()
    previous, dialogue = finish(study), finish(study, PRIVATE)
    page = queue_page(annotator, study).press("Accept").press("Mask", 1).press("Accept")
    assert page.press("Undo").press("Undo").dialogue == previous
    assert texts(dialogue)[0] == "Ask Ann on [phone] abuot it."


def test_undo_never_removes_someone_elses_later_mask(make_study, finish, annotator, queue_page):
    dialogue = finish(study := make_study(), PRIVATE)
    old = queue_page(annotator, study).press("Mask", 1)
    mask(dialogue.live_turns()[0], "Ann")
    assert "changed again" in old.press("Undo").said
    assert texts(dialogue)[0] == "Ask [private] on [phone] abuot it."


def test_a_mask_on_a_published_dialogue_and_its_undoing_each_call_for_a_new_version(
    make_study, finish, ruling_page
):
    decisions.accept(dialogue := finish(study := make_study(), PRIVATE))
    dialogue.turns.update(published=True)
    page = ruling_page(dialogue).press("Mask", 1)
    assert fresh(study).unpublished_removals == 1
    page.press("Undo")
    assert fresh(study).unpublished_removals == 2


def test_an_uploaded_opener_that_is_put_back_has_its_scenario(db):
    study = draft_study(target=1, turns=2)
    openers.add_openers(study, [openers.Opener(turns=["Tea?"], scenario="In a cafe")])
    lifecycle.launch(study)
    decisions.cut(dialogue := fill(study).dialogues.get(), 1)
    Worker(study)
    assert fresh(dialogue).scenario == ""
    decisions.undo_cut(dialogue)
    assert (fresh(dialogue).scenario, fresh(study).scenario_counts) == ("In a cafe", {"In a cafe": 1})


def test_a_withdrawal_erases_what_undo_would_put_back(make_study, finish, annotator, queue_page):
    dialogue = finish(study := make_study(), PRIVATE)
    queue_page(annotator, study).press("Mask", 1)
    assert Edit.objects.get().before == PRIVATE[0]
    withdrawal.withdraw(dialogue.live_turns()[0].author)
    assert not Edit.objects.exists()
