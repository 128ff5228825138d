"""What is refused, and what is only flagged."""

import unicodedata

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from collection.models import Flag, Turn
from collection.workflow import screening, turn_text
from collection.workflow.errors import InvalidField
from collection.workflow.locking import locked
from tests.collection.crowd import Worker, fill, fresh, open_study
from turnloom_core.foundation.errors import UserError

OPENER = "What is your favorite dessert on a cold evening?"


@pytest.fixture
def study(db):
    study = open_study(target=3, items_per_assignment=1, schedule="rounds", max_characters=80)
    Worker(study).answer(OPENER)
    return study


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n\t", "at least"),
        ("?!", "at least"),
        ("\u200b", "at least"),
        ("word " * 17, "80 characters"),
        ("nul\0", "control character"),
        ("what is your FAVORITE dessert, on a cold evening", "already thought of"),
        ("Have you seen my other glove anywhere?", "already thought of"),
    ],
)
def test_an_unusable_opener_is_refused_kindly_and_the_item_stays(study, text, message):
    worker = Worker(study)
    item = worker.item
    with pytest.raises(InvalidField, match=message):
        worker.answer(text)
    assert worker.item == item and Turn.objects.count() == 1


def test_a_copy_of_an_earlier_turn_or_too_few_words_are_refused(db):
    study = open_study(target=1, items_per_assignment=1, min_words=3)
    Worker(study).answer("Isn't it cold?")
    worker = Worker(study)
    for text, message in [("isn’t it COLD", "already been said"), ("Very cold", "3 words")]:
        with pytest.raises(InvalidField, match=message):
            worker.answer(text)


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Is the bus usually late in Scunthorpe?", []),
        ("What's your favourite dessert on cold evenings?", ["near_duplicate"]),
        ("What is your favorite dessert on a cold winter evening?", ["near_duplicate"]),
        ("Can you write to sam@example.org?", ["personal"]),
        ("Could you ring 906-555-0142?", ["personal"]),
        ("Where the fuck is the bus?", ["profanity"]),
    ],
)
def test_doubtful_text_is_flagged_and_never_rejected(study, text, kinds):
    dialogue = Worker(study).answer(text).dialogue
    assert [flag.kind for flag in dialogue.flags.all()] == kinds
    assert (fresh(dialogue).flag_count, dialogue.live_turns().get().text) == (len(kinds), text)


def test_speed_and_pasting_are_flags_that_the_consent_text_discloses(db):
    study = open_study(fast_seconds=600)
    dialogue = Worker(study).answer(pasted=True).dialogue
    assert {flag.kind for flag in dialogue.flags.all()} == {"fast", "pasted"}
    assert dialogue.length == 1
    assert "how long you take" in study.consent_text and "paste" in study.consent_text


@pytest.mark.parametrize("passes", [True, False])
def test_a_failed_check_flags_all_that_the_person_writes_and_is_paid_like_any_item(db, passes):
    checks = [{"plausible": False, "turns": ["Lunch?", "Purple seven."]}]
    study = open_study(target=40, items_per_assignment=30, check_percent=50, check_items=checks, code="fixed")
    worker = Worker(study)
    while item := worker.item:
        worker.object() if item.check_item and passes else worker.answer()
    assert worker.participant.items.filter(dialogue=None).count() == 1
    assert fresh(worker.assignment).items_done == 30
    assert Flag.objects.filter(kind="failed_check").count() == (0 if passes else 29)


def test_objecting_to_a_check_item_longer_than_the_dialogues_takes_a_turn_too(db):
    checks = [{"plausible": False, "turns": ["Lunch?", "Where?", "Purple seven."]}]
    worker = Worker(
        open_study(target=50, turns=2, items_per_assignment=50, check_percent=50, check_items=checks)
    )
    while not worker.item.check_item:
        worker.answer()
    assert worker.object("At the canteen.").unused_text == "At the canteen."


def test_a_later_flag_sends_a_dialogue_that_was_accepted_unread_to_review(db):
    study = fill(open_study(target=1, turns=2, review_percent=0))
    dialogue = study.dialogues.get()
    assert dialogue.state == "accepted"
    author = dialogue.turns.get(position=1).author
    with locked(study.pk) as held:
        screening.note_failed_check(held, author)
    assert fresh(dialogue).state == "finished"


@given(st.text())
def test_tidying_keeps_every_visible_character_or_refuses(text):
    try:
        tidied = turn_text.clean_line(text, 10_000)
    except UserError:
        assert not text.isprintable()
    else:
        assert turn_text.clean_line(tidied, 10_000) == tidied
        assert tidied.split() == unicodedata.normalize("NFC", text).split()


def test_an_answer_is_checked_and_flagged_before_its_study_is_locked(transactional_db, monkeypatch):
    def noting_the_lock(function):
        def call(*arguments):
            in_transaction.append(connection.in_atomic_block)
            return function(*arguments)

        return call

    in_transaction = []
    worker = Worker(open_study())
    monkeypatch.setattr(screening, "checked_text", noting_the_lock(screening.checked_text))
    monkeypatch.setattr(screening, "flags_for", noting_the_lock(screening.flags_for))
    item = worker.answer("Write to me at ann@example.org")
    assert in_transaction == [False, False]
    assert [flag.kind for flag in item.dialogue.flags.all()] == ["personal"]
