"""Whole pages in Chromium."""

import pytest
from playwright.sync_api import expect

from modeling.reports.publishing import publish
from modeling.retraining import groups
from tests.modeling.site.texts import GARDEN, chats, store

DESK, PHONE = {"width": 1280, "height": 900}, {"width": 360, "height": 740}


@pytest.fixture
def group(transactional_db, admin):
    version, _ = store(owner=admin), store("garden", chats(things=GARDEN), admin)
    return groups.finish(groups.follow_corpus(version.corpus, admin))


def test_every_page_is_accessible_and_fits_a_phone(group, admin, live_server, page_for, assert_accessible):
    publish(group.report, admin, with_text=True)
    report, page = group.report.get_absolute_url(), page_for(admin, live_server.url, viewport=PHONE)
    pages = [
        report,
        f"{report}replay/",
        f"{report}link/",
        group.report.public_path,
        group.get_absolute_url(),
        f"{group.get_absolute_url()}sharing/",
        f"{group.get_absolute_url()}delete/",
        f"{report}delete/",
    ]

    for path in [*pages, "/reports/", "/reports/new/", "/reports/new/recipes/", "/models/", "/models/new/"]:
        assert page.goto(path).ok
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert_accessible(page)


def test_the_playground_chooses_by_number_and_counts_what_that_saves(
    group, admin, live_server, page_for, assert_accessible
):
    page = page_for(admin, live_server.url, viewport=DESK)
    page.goto("/playground/")
    # A phone shows only the first letters, which must tell the two apart.
    expect(page.locator("option:checked")).to_have_text(
        ["mixed-domain, for kitchen", "document-topic, for kitchen"]
    )
    page.get_by_label("Your partner says").fill("Where is the <b>colander</b>?")
    page.keyboard.press("Enter")

    page.keyboard.type("Hav1")
    expect(page.get_by_label("You type")).to_have_value("Have ")
    page.keyboard.type("6")
    expect(page.get_by_label("You type")).to_have_value("Have you ")
    expect(page.locator(".leaning:visible li").first).to_contain_text("colander")
    assert_accessible(page)
    page.keyboard.press("Enter")

    # Three letters, two choices and the end key, for eight characters and the end key.
    expect(page.get_by_label("Your savings")).to_contain_text("33% of keystrokes saved 6 keys pressed for 9")
    expect(page.locator("#conversation li")).to_have_text(["Where is the <b>colander</b>?", "Have you"])
