import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.collection.crowd import fresh, texts
from tests.conftest import PASSWORD


def press(page, *keys):
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def test_an_annotator_works_by_keyboard_alone(
    live_server, make_study, finish, annotator, researcher, page_for, assert_accessible
):
    study = make_study()
    first = finish(
        study, ["Is <b>x<y</b> the kettle on?", "I just filed it", "Ring 212-555-0187."], flagged=True
    )
    second, third = finish(study), finish(study)
    page = page_for(annotator, live_server.url)
    page.goto(f"/review/{study.pk}/")
    expect(page.get_by_text("Is <b>x<y</b> the kettle on?")).to_be_visible()

    page.keyboard.press("2")
    assert_accessible(page)
    press(page, "e", "Backspace", "Backspace", "u", "p", "Enter")
    press(page, "3", "m")
    press(page, "t", *"tea", "Enter")
    press(page, "a")
    press(page, "a")
    press(page, "u")
    press(page, "r", "4")
    press(page, "2", "x")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert_accessible(page)

    for dialogue in (first, second, third):
        dialogue.refresh_from_db()
    assert [turn.shown_text for turn in first.live_turns()][1:] == ["I just filed up", "Ring [phone]."]
    assert (first.state, first.topic) == ("accepted", "tea")
    assert (second.state, second.rejection_reason) == ("rejected", "Low effort")
    assert (third.state, third.length) == ("growing", 1)

    page = page_for(researcher, live_server.url)
    for path in ("/review/", f"/review/{study.pk}/overview/", f"/review/dialogues/{second.pk}/"):
        page.goto(path)
        assert_accessible(page)


def test_what_is_typed_needs_no_enter_and_a_selection_masks_only_when_asked(
    live_server, make_study, finish, annotator, page_for, assert_accessible
):
    study = make_study()
    first, second = finish(study), finish(study)
    page = page_for(annotator, live_server.url)
    page.goto(f"/review/{study.pk}/")

    def select_first_word():
        page.locator(".said").last.dblclick(position={"x": 10, "y": 10})
        expect(page.locator("[name^=words]").last).to_have_value("Lovely")
        page.keyboard.press("Escape")

    select_first_word()
    press(page, "2", "e", "Backspace", "!", "Escape", "t", *"tea", "Escape", "a")
    assert (fresh(first).state, fresh(first).topic) == ("accepted", "tea")
    assert texts(first)[1:] == ["I just filed it!", "Lovely."]

    select_first_word()
    press(page, "3", "m")
    assert texts(second)[2] == "[private]."
    press(page, "u")
    assert (texts(second)[2], fresh(first).state) == ("Lovely.", "accepted")

    press(page, "t", *"jam", "Escape", "1", "h", *"pot", "Enter")
    expect(page.get_by_text("Nothing was masked")).to_be_visible()
    assert_accessible(page)
    press(page, "h", *["Backspace"] * 3, "Escape", "r", "o", *"Dull", "Enter")
    assert (fresh(second).rejection_reason, fresh(second).topic) == ("Dull", "jam")


@pytest.mark.parametrize("logs_in", ["here", "in another tab"])
def test_logging_in_again_loses_no_verdict(live_server, make_study, finish, annotator, page_for, logs_in):
    dialogue = finish(study := make_study())
    page = page_for(annotator, live_server.url)
    page.goto(f"/review/{study.pk}/")
    Session.objects.all().delete()

    def log_in(tab):
        tab.fill("[name=username]", annotator.email)
        tab.fill("[name=password]", PASSWORD)
        press(tab, "Enter")

    if logs_in == "in another tab":
        other = page.context.new_page()
        other.goto("/login/")
        log_in(other)
    press(page, "t", *"tea", "Escape", "r", "4")
    if logs_in == "here":
        log_in(page)
    page.get_by_role("button", name="Send it now").click()
    expect(page.get_by_text(f"Your verdict on {dialogue}: rejected.")).to_be_visible()
    assert (fresh(dialogue).rejection_reason, fresh(dialogue).topic) == ("Low effort", "tea")
