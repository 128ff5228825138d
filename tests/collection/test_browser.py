"""In Chromium: a phone, a keyboard, no script, and axe."""

from decimal import Decimal

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from collection.models import Flag, Turn
from collection.workflow import decisions
from tests.collection.crowd import Worker, draft_study, fill, open_study

PHONE = {"width": 320, "height": 640}


def tab_to(page, name):
    """Press Tab until the control with this label has the focus."""
    wanted = page.get_by_label(name).or_(page.get_by_role("button", name=name, exact=True))
    expect(wanted).to_be_visible()
    for _ in range(20):
        page.keyboard.press("Tab")
        if wanted.and_(page.locator(":focus")).count():
            return
    pytest.fail(f"the keyboard cannot reach {name}")


def press(page, button):
    tab_to(page, button)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_whole_assignment_works_on_a_phone_by_keyboard_without_scripts_or_cookies(live_server, new_page):
    study = open_study(target=3, items_per_assignment=3, votes_to_prune=1)
    earlier = Worker(study)
    earlier.answer("Any plans?")
    earlier.answer("Purple seven?")
    earlier.run_out_of_time()
    page = new_page(viewport=PHONE, java_script_enabled=False)
    page.goto(live_server.url + study.join_path)
    press(page, "Continue")
    page.context.clear_cookies()
    press(page, "I agree")

    tab_to(page, "Yes, someone might say that")
    page.keyboard.press("Space")
    tab_to(page, "What does B say next?")
    page.keyboard.type("Only a walk.")
    press(page, "Send")

    tab_to(page, "Yes, someone might say that")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("What does B say next?")).to_be_hidden()
    tab_to(page, "Why does it not fit?")
    page.keyboard.type("Not a question")
    tab_to(page, "What could A have said instead?")
    page.keyboard.type("Is it seven yet?")
    press(page, "Send")

    tab_to(page, "Think of a question that you might ask someone")
    page.keyboard.type("Who left this here?")
    press(page, "I need more time")
    press(page, "Send")
    expect(page.get_by_role("heading", name="Thank you!")).to_be_visible()
    assert page.context.cookies() == []
    said = set(Turn.objects.filter(state="live").values_list("text", flat=True))
    assert said == {"Any plans?", "Only a walk.", "Is it seven yet?", "Who left this here?"}


def test_going_back_keeps_unsent_text_and_never_puts_an_old_answer_in_a_new_item(live_server, page):
    worker = Worker(open_study(target=5))
    page.goto(live_server.url + worker.assignment.get_absolute_url())
    box = page.get_by_label("Think of a question")
    box.press_sequentially("Tea?")
    page.goto(live_server.url + worker.participant.get_absolute_url())
    page.go_back()
    expect(box).to_have_value("Tea?")

    press(page, "Send")
    page.go_back()
    expect(page.locator("#progress")).to_have_text("Item 2 of 5")
    assert box.input_value() == ""

    press(page, "Send")
    box.fill("Coffee?")
    press(page, "Send")
    page.go_back()
    expect(page.locator("#progress")).to_have_text("Item 3 of 5")


def test_each_participant_page_passes_axe_and_fits_a_phone(live_server, new_page, assert_accessible):
    study = open_study(
        target=1, items_per_assignment=1, access_code="otter", reward=Decimal(1), budget=Decimal(50)
    )
    Worker(study).answer("Is " + "supercalifragilistic" * 5 + " a word?")
    page = new_page(viewport=PHONE)

    def check_after(button):
        with page.expect_navigation():
            page.get_by_role("button", name=button).or_(page.get_by_role("link", name=button)).click()
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.goto(live_server.url + study.join_path)
    check_after("Continue")
    page.get_by_label("Access code").fill("otter")
    check_after("Continue")
    check_after("I agree")
    page.get_by_label("No, it does not fit").check()
    check_after("Send")
    page.get_by_label("Yes, someone might").check()
    page.get_by_label("What does B say next?").fill("I doubt it.")
    page.get_by_label("What does B say next?").dispatch_event("paste")
    check_after("Send")
    check_after("/me/")
    check_after("Withdraw from the study")
    assert Flag.objects.get().kind == "pasted"


def test_the_researchers_pages_pass_axe(live_server, page_for, researcher, assert_accessible):
    draft = draft_study(researcher, reward=Decimal(1))
    study = fill(open_study(researcher, turns=2, reward=Decimal(1)))
    dialogue, person = study.dialogues.first(), study.participants.first()
    decisions.cut(dialogue, 2)
    page = page_for(researcher, live_server.url)
    for name, *rows in [
        ["studies"],
        ["study_new"],
        ["study", draft],
        ["study", study],
        ["dialogues", study],
        ["dialogue", study, dialogue],
        ["participants", study],
        ["participant", study, person],
    ]:
        assert page.goto(reverse(f"collection:{name}", args=[row.pk for row in rows])).ok
        assert_accessible(page)


def test_typing_renews_a_lease_or_warns_at_once_that_the_item_has_gone(live_server, page, assert_accessible):
    slow = Worker(study := open_study(target=1))
    page.clock.install()
    page.goto(live_server.url + slow.assignment.get_absolute_url())
    box = page.get_by_label("Think of a question")
    slow.run_out_of_time()
    page.clock.fast_forward("20:00")
    with page.expect_response(lambda response: response.request.method == "POST"):
        box.fill("Shall")
    assert slow.item is not None

    slow.run_out_of_time()
    Worker(study)
    page.clock.fast_forward("20:00")
    box.fill("Shall we")
    expect(page.get_by_role("alert")).to_contain_text("moved on without you")
    expect(page.get_by_text("kept for you")).to_have_count(0)
    expect(box).to_have_value("Shall we")
    assert_accessible(page)
