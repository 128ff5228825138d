"""Who may review a study, and which of its dialogues."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from collection.review import queue
from collection.workflow import answers, people
from corpora.versions.creating import create_corpus
from tests.collection.crowd import Worker, fill, fresh, open_study
from tests.review.tabs import Tab
from tests.turnloom.forms import forms_in
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import AuditEntry


@pytest.fixture
def colleague(make_user):
    return make_user("researcher")


@pytest.fixture
def shared(make_study, finish, colleague):
    finish(study := make_study())
    study.shared_with.add(colleague)
    return study


@pytest.fixture
def name_reviewers(client_for, api_for):
    def name(route, user, study, reviewers):
        if route == "api":
            body = {"emails": [each.email for each in reviewers]}
            return api_for(user).put(f"/api/v1/studies/{study.pk}/reviewers", body, "application/json")
        client, path = client_for(user), f"/studies/{study.pk}/settings/"
        form = next(each for each in forms_in(client.get(path).text, path) if "target" in each.values)
        form.files.clear()
        return form.submit(client, reviewers=[each.pk for each in reviewers], target=500)

    return name


@pytest.fixture
def may_review(client_for, api_for):
    def by_page_and_api(user, study):
        page = client_for(user).get(f"/review/{study.pk}/").status_code
        api = api_for(user).post(f"/api/v1/review/studies/{study.pk}/next").status_code
        assert (page == 404) == (api == 404)
        return page == 200

    return by_page_and_api


def unshare(study, client):
    assert client.post(f"/studies/{study.pk}/share/", {}).status_code == 302
    assert not study.shared_with.exists()


def trail():
    entries = AuditEntry.objects.filter(action__startswith="reviewer.").order_by("pk")
    return [(entry.actor, entry.action, entry.subject, entry.detail["person"]) for entry in entries]


@pytest.mark.parametrize("route", ["page", "api"])
def test_a_colleague_names_neither_themself_nor_a_friend(
    shared, researcher, colleague, annotator, make_user, client_for, name_reviewers, may_review, route
):
    friend = make_user("annotator")
    response = name_reviewers(route, colleague, shared, [colleague, friend])
    if route == "api":
        assert response.status_code == 403
    else:
        assert fresh(shared).target == 500
    unshare(shared, client_for(researcher))
    assert [may_review(user, shared) for user in (colleague, friend, annotator)] == [False, False, True]


def test_unsharing_takes_the_queue_from_a_colleague_who_is_ticked(
    shared, researcher, colleague, client_for, may_review
):
    shared.reviewers.add(colleague)
    unshare(shared, client_for(researcher))
    assert not may_review(colleague, shared)
    assert trail()[-1] == (researcher, "reviewer.remove", shared.name, colleague.email)


@pytest.mark.parametrize("route", ["page", "api"])
def test_the_trail_says_who_gained_and_lost_the_queue(
    shared, researcher, annotator, second_annotator, make_user, name_reviewers, route
):
    newcomer = make_user("annotator")
    for _ in range(2):
        name_reviewers(route, researcher, shared, [annotator, newcomer])
    assert trail() == [
        (researcher, "reviewer.add", shared.name, annotator.email),
        (researcher, "reviewer.add", shared.name, second_annotator.email),
        (researcher, "reviewer.add", shared.name, newcomer.email),
        (researcher, "reviewer.remove", shared.name, second_annotator.email),
    ]


@pytest.mark.parametrize("name_then", ["Kitchen talk", "Since renamed"])
def test_the_upgrade_takes_the_queue_from_former_colleagues(
    shared, researcher, colleague, annotator, make_user, may_review, name_then
):
    former, only_named = make_user("researcher"), make_user("researcher")
    shared.reviewers.add(colleague, former, only_named)
    audit.record(researcher, "share", name_then, people=f"{colleague.email}, {former.email}")
    audit.record(researcher, "share", create_corpus("other", researcher).name, people=only_named.email)
    migration = import_module("collection.review.migrations.0004_cuts_and_reviewers")
    migration.remove_former_colleagues(apps, SimpleNamespace(connection=connection))
    assert not may_review(former, shared)
    assert all(may_review(user, shared) for user in (colleague, only_named, annotator))
    assert trail()[-1] == (None, "reviewer.remove", shared.name, former.email)


@pytest.mark.parametrize("leaves_by", ["closing the tab", "skipping"])
def test_an_owner_who_tried_the_link_and_wrote_nothing_still_reviews(
    researcher, queue_page, ruling_page, dialogue_page, leaves_by
):
    owner = Worker(study := open_study(researcher, target=1, turns=2, double_review_percent=0))
    people.tie_account(owner.participant, researcher)
    dialogue = owner.item.dialogue
    if leaves_by == "skipping":
        answers.skip(*owner.on(owner.item))
    owner.run_out_of_time()
    fill(study)
    assert "Cut from turn 1" in dialogue_page(dialogue).response.text
    assert ruling_page(dialogue).response.status_code == 200
    queue_page(researcher, study).press("Accept")
    assert fresh(dialogue).state == "accepted"


def test_a_writer_is_told_why_someone_else_must_review(make_study, finish, researcher, client_for, api_for):
    dialogue = finish(study := make_study(), writer=researcher)
    client = client_for(researcher)
    for path in [
        "/review/",
        f"/review/{study.pk}/",
        f"/review/{study.pk}/overview/",
        f"/review/dialogues/{dialogue.pk}/",
        f"/studies/{study.pk}/dialogues/{dialogue.pk}/",
    ]:
        assert "so someone else must review it" in client.get(path).text, path
    assert "You wrote" in api_for(researcher).get(f"/api/v1/review/dialogues/{dialogue.pk}").json()["detail"]


def test_a_reader_found_to_be_a_writer_is_told_when_they_decide(make_study, finish, annotator, client_for):
    dialogue = finish(study := make_study())
    page = Tab(client_for(annotator), f"/review/{study.pk}/")
    people.tie_account(dialogue.live_turns()[0].author, annotator)
    assert "You wrote a turn" in page.press("Accept").said
    assert (fresh(dialogue).state, queue.next_dialogue(study, annotator)) == ("finished", None)
