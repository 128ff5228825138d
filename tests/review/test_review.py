import threading
from collections import Counter

import pytest
from django.db import connection
from django.utils import timezone

from collection.models import Dialogue
from collection.review import queue, tallies, verdicts
from collection.review.masking import mask
from collection.review.models import Review
from collection.workflow import decisions, people
from tests.collection.crowd import fresh
from tests.collection.invariants import check_reviews
from turnloom_core.foundation.errors import UserError


def give(dialogue, user, verdict, decide=verdicts.review, **more):
    more.setdefault("reason", "Low effort" if verdict == "reject" else "")
    return decide(dialogue, user, verdicts.SubmittedVerdict(verdict, dialogue.finished_at, **more))


def state(dialogue):
    return Dialogue.objects.get(pk=dialogue.pk).state


def test_flagged_dialogues_come_first_and_two_annotators_get_different_ones(
    make_study, finish, annotator, second_annotator
):
    study = make_study()
    plain, flagged = finish(study), finish(study, flagged=True)
    assert queue.next_dialogue(study, annotator) == flagged
    assert queue.next_dialogue(study, second_annotator) == plain
    assert queue.next_dialogue(study, annotator) == flagged


def test_an_abandoned_hold_goes_to_the_next_reader(make_study, finish, annotator, second_annotator):
    dialogue = finish(study := make_study())
    queue.next_dialogue(study, annotator)
    assert queue.next_dialogue(study, second_annotator) is None
    Review.objects.update(at=timezone.now() - queue.HOLD)
    assert queue.next_dialogue(study, second_annotator) == dialogue
    with pytest.raises(UserError, match="Someone else"):
        give(dialogue, annotator, "accept")


def test_a_reader_back_from_a_break_is_told_and_given_the_next_dialogue(
    make_study, finish, annotator, second_annotator, client_for
):
    study = make_study()
    left, following = finish(study), finish(study)
    queue.next_dialogue(study, annotator)
    Review.objects.update(at=timezone.now() - queue.HOLD)
    queue.next_dialogue(study, second_annotator)
    verdict = {"verdict": "accept", "finished_at": left.finished_at.isoformat()}
    page = client_for(annotator).post(f"/review/dialogues/{left.pk}/decide/", verdict, follow=True)
    assert "no longer yours" in page.text
    assert (page.context["dialogue"], state(left)) == (following, "finished")


def test_nobody_reviews_or_rules_on_a_dialogue_they_wrote_in(make_study, finish, researcher, client_for):
    dialogue = finish(study := make_study(), writer=researcher)
    assert queue.next_dialogue(study, researcher) is None
    assert client_for(researcher).get(f"/review/dialogues/{dialogue.pk}/").status_code == 403


def test_a_skipped_dialogue_goes_to_others_and_can_be_asked_for_again(
    make_study, finish, annotator, second_annotator, client_for
):
    dialogue = finish(study := make_study())
    queue.skip(queue.next_dialogue(study, annotator), annotator)
    assert queue.next_dialogue(study, annotator) is None
    assert list(queue.waiting_for(study, second_annotator)) == [dialogue]
    client_for(annotator).post(f"/review/{study.pk}/")
    assert queue.next_dialogue(study, annotator) == dialogue


@pytest.mark.parametrize(
    ("verdict", "outcome"), [("accept", "accepted"), ("reject", "rejected"), ("cut", "growing")]
)
def test_each_verdict_takes_effect_once_and_can_be_undone(make_study, finish, annotator, verdict, outcome):
    dialogue = finish(study := make_study())
    finish(study, flagged=True)
    given = give(dialogue, annotator, verdict, position=2)
    assert give(dialogue, annotator, "accept") == given
    assert state(dialogue) == outcome
    queue.next_dialogue(study, annotator)
    verdicts.undo(verdicts.latest_review(study, annotator))
    assert (state(dialogue), dialogue.live_turns().count()) == ("finished", 3)
    assert queue.next_dialogue(study, annotator) == dialogue


def test_a_rejection_needs_a_reason_and_a_cut_a_turn(make_study, finish, annotator):
    dialogue = finish(make_study())
    with pytest.raises(UserError, match="reason"):
        give(dialogue, annotator, "reject", reason=" ")
    with pytest.raises(UserError, match="from 1 to 3"):
        give(dialogue, annotator, "cut", position=4)


def test_a_stale_page_cannot_judge_a_regrown_dialogue(make_study, finish, annotator):
    dialogue = finish(make_study())
    Dialogue.objects.update(finished_at=timezone.now())
    with pytest.raises(UserError, match="changed"):
        give(dialogue, annotator, "accept")


def test_two_readers_must_agree_or_a_researcher_rules(
    make_study, finish, annotator, second_annotator, researcher
):
    study = make_study(double_review_percent=100)
    agreed, split = finish(study), finish(study)
    first = [give(dialogue, annotator, "accept") for dialogue in (agreed, split)]
    assert (state(agreed), queue.next_dialogue(study, annotator)) == ("finished", None)
    give(agreed, second_annotator, "accept")
    give(split, second_annotator, "reject")
    assert (state(agreed), list(queue.disputed(study))) == ("accepted", [split])
    assert queue.next_dialogue(study, researcher) is None
    give(split, researcher, "reject", verdicts.rule)
    assert (state(split), list(queue.disputed(study))) == ("rejected", [])
    assert tallies.agreement(fresh(study)).pairs == {("accept", "accept"): 1, ("accept", "reject"): 1}
    with pytest.raises(UserError, match="ruled"):
        verdicts.undo(first[1])


def test_undoing_a_ruling_brings_back_what_it_overrode(make_study, finish, annotator, researcher):
    dialogue = finish(make_study())
    give(dialogue, annotator, "accept")
    rejection = give(dialogue, researcher, "reject", verdicts.rule)
    verdicts.undo(give(dialogue, researcher, "cut", verdicts.rule, position=2))
    assert state(dialogue) == "rejected"
    verdicts.undo(rejection)
    assert state(dialogue) == "accepted"


@pytest.mark.parametrize("verdict", ["accept", "cut"])
def test_an_undo_never_takes_back_someone_elses_cut(make_study, finish, annotator, verdict):
    dialogue = finish(make_study())
    given = give(dialogue, annotator, verdict, position=3)
    decisions.cut(dialogue, 2)
    with pytest.raises(UserError, match="cut or rewritten"):
        verdicts.undo(given)
    assert dialogue.live_turns().count() == 1


def test_a_held_dialogue_is_taken_back_once_its_reader_is_known_to_have_written_in_it(
    make_study, finish, annotator
):
    study = make_study()
    own, other = finish(study), finish(study)
    assert queue.next_dialogue(study, annotator) == own
    people.tie_account(own.live_turns()[0].author, annotator)
    assert queue.next_dialogue(study, annotator) == other


def test_a_lone_reviewer_can_settle_what_waits_for_a_second(make_study, finish, annotator, monkeypatch):
    monkeypatch.setattr(verdicts, "SETTLE_BATCH_SIZE", 2)
    study = make_study(double_review_percent=100)
    dialogues = [finish(study) for _ in range(4)]
    for dialogue, verdict in zip(dialogues, ["accept", "reject", "cut"], strict=False):
        give(dialogue, annotator, verdict, position=2)
    assert verdicts.settle_by_first_review(study) == 3
    assert list(map(state, dialogues)) == ["accepted", "rejected", "growing", "finished"]


def test_a_sample_reads_some_and_every_flagged_dialogue(make_study, finish, annotator):
    study = make_study(review_percent=30)
    flagged = finish(study, flagged=True)
    for _ in range(60):
        finish(study)
    read = []
    while dialogue := queue.next_dialogue(study, annotator):
        read.append(dialogue)
        give(dialogue, annotator, "reject")
    found = tallies.sample(fresh(study))
    assert read[0] == flagged
    assert 0 < found.read == len(read) - 1 < 45
    assert found.likely_faults_unread == found.unread == 60 - found.read


def test_masking_hides_details_and_keeps_the_original(make_study, finish):
    written = "Ask Ann on 212-555-0187 about the annual fair."
    turn = finish(make_study(), [written, "Will do.", "Thanks."]).live_turns()[0]
    mask(turn)
    mask(turn, "ann")
    assert (turn.shown_text, turn.text) == ("Ask [private] on [phone] about the annual fair.", written)


def test_annotators_reach_only_what_the_queue_gave_them(make_study, finish, annotator, make_user, client_for):
    study = make_study(reward=1)
    given, other = finish(study), finish(study)
    client = client_for(annotator)
    page = client.get(f"/review/{study.pk}/").text
    assert "Is the kettle on?" in page and f"W{given.pk}x1" not in page
    for dialogue in (given, other):
        labelled = {"topic": "x", "finished_at": dialogue.finished_at.isoformat()}
        client.post(f"/review/dialogues/{dialogue.pk}/decide/", labelled)
    assert (fresh(given).topic, fresh(other).topic) == ("x", "")
    assert client_for(make_user("annotator")).get(f"/review/{study.pk}/").status_code == 404


def test_an_annotator_cannot_give_a_ruling(make_study, finish, annotator, client_for):
    dialogue = finish(study := make_study())
    queue.next_dialogue(study, annotator)
    ruling = {"verdict": "accept", "finished_at": dialogue.finished_at.isoformat(), "ruling": "1"}
    assert client_for(annotator).post(f"/review/dialogues/{dialogue.pk}/decide/", ruling).status_code == 403
    assert state(dialogue) == "finished"


def test_the_api_reviews_a_dialogue(make_study, finish, annotator, researcher, api_for):
    finish(study := make_study())
    api, as_json = api_for(annotator), {"content_type": "application/json"}
    held = api.post(f"/api/v1/review/studies/{study.pk}/next").json()
    base = f"/api/v1/review/dialogues/{held['id']}"
    turn = api.put(f"{base}/turns/{held['turns'][1]['id']}", {"text": "I just filled it."}, **as_json)
    assert turn.json()["shown_text"] == "I just filled it."
    assert api.put(f"{base}/topic", {"topic": "tea\0"}, **as_json).status_code == 400
    verdict = {"verdict": "accept", "finished_at": held["finished_at"]}
    assert api.post(f"{base}/reviews", verdict | {"final": True}, **as_json).status_code == 403
    given = api.post(f"{base}/reviews", verdict, **as_json).json()
    assert given["dialogue_state"] == "accepted"
    assert api.post(f"/api/v1/review/studies/{study.pk}/next").status_code == 204
    assert api.delete(f"{base}/reviews/{given['id']}").json()["state"] == "finished"
    assert api_for(researcher).get(f"/api/v1/review/studies/{study.pk}/summary").json()["disputed"] == []


@pytest.mark.concurrency
@pytest.mark.django_db(transaction=True)
def test_racing_annotators_never_collide(make_study, finish, make_user):
    study = make_study(double_review_percent=100)
    for _ in range(15):
        finish(study)

    def read(user):
        while queue.waiting_for(study, user).exists():
            if dialogue := queue.next_dialogue(study, user):
                give(dialogue, user, "accept")
        connection.close()

    threads = [threading.Thread(target=read, args=[make_user("annotator")]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert study.dialogues.filter(state="accepted").count() == 15
    assert Counter(Counter(Review.objects.values_list("dialogue", flat=True)).values()) == {2: 15}
    check_reviews(fresh(study))
