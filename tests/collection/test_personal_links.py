"""Who is shown an address that can withdraw a participant."""

import html
import re

import pytest
from django.test import Client
from django.urls import reverse

from collection.models import Turn
from collection.payments.platforms import recruiter_of
from collection.workflow import people
from tests.collection.crowd import Visitor, Worker, fresh, open_study, sentence
from tests.turnloom.forms import forms_in
from turnloom_core.accounts.models import Role

pytestmark = pytest.mark.django_db


@pytest.fixture
def colleague(make_user):
    return make_user(Role.RESEARCHER)


@pytest.fixture
def shared(researcher, colleague):
    study = open_study(researcher, reward=1)
    study.shared_with.add(colleague)
    return study


def keys_of(participant):
    return [participant.token, *(assignment.token for assignment in participant.assignments.all())]


def everything_reachable(client, path, within):
    """The text of every page that links lead to."""
    pages, waiting = {}, [path]
    while waiting:
        if (path := waiting.pop()) not in pages:
            response = client.get(path, follow=True)
            pages[path] = b"".join(response).decode()
            links = re.findall(r'href="(/[^"#]*)', html.unescape(pages[path]))
            waiting += [link for link in links if link.startswith(within)]
    return "".join(pages.values())


def press(client, page, label, **typed):
    address = page.request["PATH_INFO"]
    form = next(form for form in forms_in(page.text, address) if form.label == label)
    response = form.submit(client, **typed)
    assert response.status_code in (302, 303)
    return client.get(response["Location"], follow=True)


def test_only_the_owner_and_admins_find_a_participants_key_on_any_page_or_in_the_api(
    shared, researcher, colleague, admin, client_for, api_for
):
    worker = Worker(shared, people.invite(shared, ["Pat"], None)[0])
    worker.finish()
    person, route = worker.participant, f"/api/v1/studies/{shared.pk}/participants"
    for user in (researcher, admin):
        assert person.token in client_for(user).get(f"/studies/{shared.pk}/people/{person.pk}/").text
        assert person.token in api_for(user).get(route).json()["items"][0]["link"]
    seen = everything_reachable(client_for(colleague), shared.get_absolute_url(), shared.get_absolute_url())
    assert "Only the study’s owner sees their personal link" in seen
    assert "/me/" not in seen and "/work/" not in seen
    blocked = api_for(colleague).post(f"{route}/{person.pk}/block").json()
    assert blocked["link"] is api_for(colleague).get(route).json()["items"][0]["link"] is None


def test_a_colleague_cannot_get_a_link_by_inviting_again_or_by_tying_their_account(
    shared, colleague, client_for, api_for
):
    (person,), web = people.invite(shared, ["Pat"], None), client_for(colleague)
    responses = [
        web.post(reverse("collection:participants", args=[shared.pk]), {"labels": "Pat"}),
        api_for(colleague).post(
            f"/api/v1/studies/{shared.pk}/participants", {"labels": ["Pat"]}, "application/json"
        ),
        web.post(f"/studies/{shared.pk}/people/{person.pk}/", {"action": "tie", "user": colleague.pk}),
    ]
    assert [response.status_code for response in responses] == [403] * 3
    assert fresh(person).user is None


@pytest.mark.parametrize("has_finished", [False, True])
def test_that_was_me_lets_work_go_on_but_gives_no_way_to_withdraw(has_finished):
    study, computer = open_study(target=9, items_per_assignment=2), Client()
    page = press(computer, press(computer, computer.get(study.join_path), "Continue"), "I agree")
    person = study.participants.get()
    assert person.token in page.text, "they are shown their link before they can leave any text behind"
    for _ in range(1 + has_finished):
        page = press(computer, page, "Send", text=sentence())

    welcome = computer.get(study.join_path)
    page = computer.get(re.search(r'href="([^"]+)">That was me', welcome.text)[1])
    seen = [welcome.text, page.text, str(computer.cookies)]
    assert computer.post(f"{page.request['PATH_INFO']}withdraw/", {"confirm": "yes"}).status_code == 404
    if has_finished:
        page = press(computer, page, "Do some more")
    else:
        page = computer.get(re.search(r'href="([^"]+)">Carry on', page.text)[1])
    while 'id="item"' in page.text:
        seen.append(page.text)
        page = press(computer, page, "Send", text=sentence())
    seen += [page.text, press(computer, page, "Do some more").text]
    assert not any(key in text for text in seen for key in [*keys_of(person), "/withdraw/"])
    assert Turn.objects.filter(author=person).count() == (4 if has_finished else 2)
    assert "Withdraw from the study" in Client().get(person.get_absolute_url()).text


def test_a_cookie_that_holds_the_personal_token_is_known_but_not_shown(client):
    study = open_study()
    person = Worker(study).participant
    client.cookies["participant"] = person.token
    page = client.get(study.join_path).text
    assert person.limited_token in page and person.token not in page


def test_a_tied_account_gets_no_personal_link(shared, colleague, client_for):
    person = Worker(shared).participant
    people.tie_account(person, colleague)
    seen = everything_reachable(client_for(colleague), shared.join_path, ("/me/", "/work/"))
    assert "Item 1 of 5" in seen and not any(key in seen for key in keys_of(person))


def test_knowing_someones_id_on_a_panel_does_not_give_their_link():
    study = open_study(recruiter="panel", items_per_assignment=1)
    link = f"{study.join_path}?{recruiter_of(study).listing.options['id_parameter']}=ann"
    finish = Visitor(link).post(action="consent").post(text=sentence()).page
    person, again = study.participants.get(), Visitor(link)
    assert person.token in finish and again.heading == "Thank you!"
    assert not any(key in again.page + again.path for key in keys_of(person))


def test_a_second_click_on_agree_still_leads_to_the_personal_link(client):
    study = open_study()
    consent = press(client, client.get(study.join_path), "Continue")
    press(client, consent, "I agree")
    assert study.participants.get().token in press(client, consent, "I agree").text
