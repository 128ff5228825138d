"""Second clicks, old tabs and slips on the review pages and a researcher's page of a dialogue."""

import pytest
from django.utils import timezone

from collection import withdrawal
from collection.review import queue, tallies
from collection.review.masking import mask
from collection.review.models import Review
from collection.workflow import decisions
from tests.collection.crowd import Worker, fill, fresh, open_study, texts
from tests.review.tabs import Tab
from tests.review.test_review import give

PRIVATE = ["Ask Ann on 212-555-0187 abuot it.", "I just filed it.", "Lovely."]
AS_JSON = {"content_type": "application/json"}


@pytest.mark.parametrize(("button", "turn"), [("Accept", None), ("Offensive", None), ("Cut here", 2)])
def test_a_ruling_sent_twice_or_from_two_tabs_is_given_once(
    make_study, finish, researcher, ruling_page, button, turn
):
    dialogue = finish(study := make_study())
    one, other = ruling_page(dialogue), ruling_page(dialogue)
    assert f"{dialogue} was" in one.press(button, turn).said
    one.press(button, turn)
    late = other.press(button, turn)
    assert "out of date" in late.said and f"{researcher}: {Review.objects.get()}" in late.response.text
    assert tallies.by_reviewer(fresh(study))[researcher].total() == 1


def test_the_same_ruling_from_a_new_page_or_the_api_changes_nothing(
    make_study, finish, researcher, ruling_page, api_for
):
    dialogue = finish(make_study())
    ruling_page(dialogue).press("Accept")
    assert "already accepted" in ruling_page(dialogue).press("Accept").said
    ruling = {"verdict": "accept", "finished_at": dialogue.finished_at.isoformat(), "final": True}
    again = api_for(researcher).post(f"/api/v1/review/dialogues/{dialogue.pk}/reviews", ruling, **AS_JSON)
    assert again.json()["id"] == Review.objects.get().pk


def test_a_ruling_overrides_only_one_that_was_seen(make_study, finish, ruling_page):
    dialogue = finish(make_study())
    old = ruling_page(dialogue)
    ruling_page(dialogue).press("Offensive")
    redrawn = old.press("Accept")
    assert fresh(dialogue).state == "rejected"
    redrawn.press("Accept")
    assert fresh(dialogue).state == "accepted"


def test_a_second_tab_is_told_that_the_first_verdict_stands(make_study, finish, annotator, queue_page):
    dialogue = finish(study := make_study())
    one, other = queue_page(annotator, study), queue_page(annotator, study)
    one.press("Accept")
    assert "already given your verdict" in other.press("Offensive").said
    assert "Nothing was changed" in other.press("Skip").said
    assert fresh(dialogue).state == "accepted"


def test_a_cut_from_an_old_page_removes_no_turn_unseen(researcher, dialogue_page):
    study = open_study(researcher, target=1)
    dialogue = Worker(study).answer("One?").dialogue
    Worker(study).answer("Two.")
    old = dialogue_page(dialogue)
    Worker(study).answer("Three.")
    redrawn = old.press("Cut from turn 2")
    assert "turn 3 now reads “Three.”" in redrawn.said and len(texts(dialogue)) == 3
    assert "Cut from turn 2." in redrawn.press("Cut from turn 2").said
    Worker(study).answer("Two again.")
    assert "turn 2 now reads “Two again.”" in old.press("Cut from turn 2").said
    assert texts(dialogue) == ["One?", "Two again."]


def test_an_old_page_undoes_no_later_cut(make_study, finish, dialogue_page):
    dialogue = finish(make_study())
    old = dialogue_page(dialogue).press("Cut from turn 3")
    newer = dialogue_page(dialogue).press("Cut from turn 2")
    assert "turn 2 was removed" in old.press("Undo the cut").said and len(texts(dialogue)) == 1
    assert "undone" in newer.press("Undo the cut").said and len(texts(dialogue)) == 2


def test_a_refusal_does_not_quote_withdrawn_text(make_study, finish, annotator, queue_page, dialogue_page):
    dialogue = finish(study := make_study())
    pages = {"Accept": queue_page(annotator, study), "Cut from turn 1": dialogue_page(dialogue)}
    withdrawal.withdraw(dialogue.live_turns().last().author)
    for button, old in pages.items():
        after = old.press(button)
        assert "Nothing was" in after.said and "Lovely" not in after.response.text


@pytest.mark.parametrize("is_ruling", [False, True])
def test_a_verdict_is_not_given_to_text_that_changed(
    make_study, finish, annotator, queue_page, ruling_page, is_ruling
):
    dialogue = finish(study := make_study())
    old = ruling_page(dialogue) if is_ruling else queue_page(annotator, study)
    decisions.correct(dialogue.live_turns()[1], "Something rude.")
    redrawn = old.press("Accept", topic="tea")
    assert (fresh(dialogue).state, fresh(dialogue).topic) == ("finished", "")
    assert "Something rude." in redrawn.error("text_2") and redrawn.value("topic") == "tea"
    redrawn.press("Accept")
    assert (fresh(dialogue).state, texts(dialogue)[1]) == ("accepted", "Something rude.")


def test_a_regrown_dialogue_is_shown_before_it_is_ruled_on(researcher, ruling_page):
    study = fill(open_study(researcher, target=1, turns=3))
    old = ruling_page(dialogue := study.dialogues.get())
    decisions.cut(dialogue, 3)
    fill(study)
    redrawn = old.press("Accept")
    assert "written again" in redrawn.said and fresh(dialogue).state == "finished"
    assert redrawn.value("text_3") == texts(dialogue)[2]
    redrawn.press("Accept")
    assert fresh(dialogue).state == "accepted"


def test_the_api_acts_only_on_the_wording_that_it_gave(make_study, finish, annotator, api_for):
    dialogue = finish(study := make_study(), PRIVATE)
    api, base = api_for(annotator), f"/api/v1/review/dialogues/{dialogue.pk}"
    held = api.post(f"/api/v1/review/studies/{study.pk}/next").json()
    mask(turn := dialogue.live_turns()[0])
    verdict = {"verdict": "accept", "finished_at": held["finished_at"], "shown": held["shown"]}
    assert api.post(f"{base}/reviews", verdict, **AS_JSON).status_code == 422
    correction = {"text": PRIVATE[0], "shown": held["shown"]}
    assert api.put(f"{base}/turns/{turn.pk}", correction, **AS_JSON).status_code == 422
    verdict["shown"] = api.get(base).json()["shown"]
    assert api.post(f"{base}/reviews", verdict, **AS_JSON).json()["dialogue_state"] == "accepted"


def test_an_edit_keeps_a_mask_made_after_its_page(make_study, finish, annotator, queue_page):
    dialogue = finish(study := make_study(), PRIVATE)
    old = queue_page(annotator, study)
    mask(turn := dialogue.live_turns()[0])
    mask(turn, "Ann")
    redrawn = old.press("Save", text_1="Ask Ann on 212-555-0187 about it.")
    assert texts(dialogue)[0] == "Ask [private] on [phone] abuot it."
    redrawn.press("Save")
    assert texts(dialogue)[0] == "Ask [private] on [phone] about it."


def test_restoring_keeps_a_mask_made_after_its_page(make_study, finish, annotator, queue_page):
    dialogue = finish(study := make_study(), PRIVATE)
    old = queue_page(annotator, study).press("Mask", 1)
    mask(dialogue.live_turns()[0], "Ann")
    redrawn = old.press("Restore", 1)
    assert texts(dialogue)[0] == "Ask [private] on [phone] abuot it."
    redrawn.press("Restore", 1)
    assert texts(dialogue) == PRIVATE


def test_two_masks_at_once_both_hold(make_study, finish):
    dialogue = finish(make_study(), PRIVATE)
    one, other = dialogue.live_turns()[0], dialogue.live_turns()[0]
    mask(one)
    mask(other, "Ann")
    assert texts(dialogue)[0] == "Ask [private] on [phone] abuot it."


@pytest.mark.parametrize(
    ("button", "turn", "state"),
    [
        ("Accept", None, "accepted"),
        ("Offensive", None, "rejected"),
        ("Cut here", 3, "growing"),
        ("Skip", None, "finished"),
    ],
)
def test_what_was_typed_is_saved_with_any_button(
    make_study, finish, annotator, queue_page, button, turn, state
):
    dialogue = finish(study := make_study(), PRIVATE)
    page = queue_page(annotator, study).press(button, turn, topic="tea", words_1="ann", text_2="I filled it.")
    assert page.said.startswith("Saved turn 1, turn 2 and the topic. You")
    assert texts(dialogue)[:2] == ["Ask [private] on 212-555-0187 abuot it.", "I filled it."]
    assert (fresh(dialogue).state, fresh(dialogue).topic) == (state, "tea")


@pytest.mark.parametrize(
    ("field", "slip", "message"),
    [
        ("topic", "x" * 101, "100 characters"),
        ("text_3", "", "required"),
        ("words_1", "Bob", "Nothing was masked"),
        ("reason", "", "Give a reason"),
    ],
)
def test_what_was_typed_survives_a_slip(make_study, finish, annotator, queue_page, field, slip, message):
    dialogue = finish(study := make_study(), PRIVATE)
    typed = {"topic": "tea", "text_2": "I filled it.", "words_1": "Ann", "reason": "Dull", field: slip}
    page = queue_page(annotator, study).press("Reject", **typed)
    assert message in page.error(field)
    assert {name: page.value(name) for name in typed} == typed
    assert (fresh(dialogue).state, fresh(dialogue).topic, texts(dialogue)) == ("finished", "", PRIVATE)


def test_a_refused_ruling_saves_nothing_and_keeps_what_was_typed(make_study, finish, ruling_page):
    decisions.cut(dialogue := finish(make_study()), 3)
    page = ruling_page(dialogue).press("Accept", text_2="I filled it.")
    assert "has changed" in page.said and page.value("text_2") == "I filled it."
    assert page.html.css(".said")[1].text() == texts(dialogue)[1] == "I just filed it."


def test_a_reason_waits_while_something_else_is_saved(make_study, finish, annotator, queue_page):
    dialogue = finish(study := make_study(), PRIVATE)
    queue_page(annotator, study).press("Mask", 1, reason="Dull").press("Reject")
    assert (fresh(dialogue).rejection_reason, texts(dialogue)[0]) == ("Dull", "Ask Ann on [phone] abuot it.")


def test_a_reader_who_lost_the_dialogue_gets_their_words_back(
    make_study, finish, annotator, second_annotator, queue_page
):
    finish(study := make_study())
    old = queue_page(annotator, study)
    Review.objects.update(at=timezone.now() - queue.HOLD)
    queue.next_dialogue(study, second_annotator)
    assert old.press("Accept", topic="tea").said.endswith("Nothing was changed. You had typed “tea”.")


def test_every_action_says_what_it_did(make_study, finish, annotator, queue_page):
    dialogue = finish(study := make_study(), PRIVATE)
    page = queue_page(annotator, study)
    for button, turn, said in [
        ("Save", None, "Nothing had been changed, so there was nothing to save."),
        ("Mask", 1, "Saved turn 1."),
        ("Undo", None, "Undone: your change to turn 1."),
        ("Skip", None, f"You skipped {dialogue}."),
        ("Read the 1", None, "1 skipped dialogue is back in your queue."),
        ("Cut here", 2, f"Your verdict on {dialogue}: cut at turn 2."),
        ("Undo", None, f"Undone: {dialogue} is no longer cut at turn 2 by you."),
    ]:
        page = page.press(button, turn)
        assert page.said == said


def test_going_by_the_first_review_settles_only_as_many_as_were_shown(
    make_study, finish, annotator, researcher, client_for
):
    study = make_study(double_review_percent=100)
    give(finish(study), annotator, "accept")
    old = Tab(client_for(researcher), f"/review/{study.pk}/overview/")
    give(finish(study), annotator, "accept")
    redrawn = old.press("Go by")
    assert "from “1” to “2”" in redrawn.said and not fresh(study).count("accepted")
    redrawn.press("Go by")
    assert fresh(study).count("accepted") == 2
