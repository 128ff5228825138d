"""Second clicks, old tabs and ended sessions, at the edges that the walk of every form does not reach."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django import forms
from django.contrib.sessions.models import Session
from django.db import connection
from django.http import QueryDict
from django.test import Client
from django.utils import timezone

from tests.collection import crowd
from tests.conftest import PASSWORD
from tests.turnloom.forms import forms_in
from turnloom.models import SentForm
from turnloom_core.accounts.models import ApiToken, Invitation
from turnloom_core.foundation.forms.shown import EditForm, Shown, StalePage, sign


def form_on(client, path, field):
    return next(form for form in forms_in(client.get(path).text, path) if field in form.values)


def log_in(client, user, path="/login/"):
    return form_on(client, path, "password").submit(client, username=user.email, password=PASSWORD)


def browser_of(user):
    client = Client(enforce_csrf_checks=True)
    log_in(client, user)
    return client


def test_a_repeat_shows_the_same_secret_and_the_database_holds_none(researcher):
    client = browser_of(researcher)
    form = form_on(client, "/account/", "name")
    first, second = form.submit(client), form.submit(client)
    assert "tl_" in first.text and second.text == first.text
    assert ApiToken.objects.count() == 1
    assert not SentForm.objects.filter(response__contains='value="tl_').exists()

    form.submit(client, name="another")
    form_on(client, "/account/", "name").submit(client)
    assert ApiToken.objects.count() == 3


def test_a_repeat_from_another_session_is_shown_no_secret(researcher):
    client = browser_of(researcher)
    form = form_on(client, "/account/", "name")
    form.submit(client)
    assert "tl_" not in form.submit(Client()).text


@pytest.mark.concurrency
def test_clicks_that_arrive_together_act_once(transactional_db, admin, client_for):
    client = client_for(admin)
    form = form_on(client, "/people/", "role")

    def click(_):
        tab = Client()
        tab.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
        try:
            return form.submit(tab).text
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        pages = set(pool.map(click, range(6)))
    assert len(pages) == Invitation.objects.count() == 1


@pytest.mark.parametrize(("left", "said"), [({"response": ""}, "never answered"), ({}, "and answered")])
def test_a_late_repeat_acts_only_when_the_person_asks_again(researcher, left, said):
    client = browser_of(researcher)
    form = form_on(client, "/account/", "name")
    form.submit(client)
    SentForm.objects.update(sent_at=timezone.now() - timedelta(minutes=1), **left)
    response = form.submit(client)
    assert response.status_code == 409 and said in response.text and 'href="/account/"' in response.text
    assert ApiToken.objects.count() == 1

    (again,) = forms_in(response.text, form.action)
    again.submit(client), again.submit(client)
    assert ApiToken.objects.count() == 2


def test_a_participant_whose_first_request_died_gets_in_by_reloading(db):
    study, client = crowd.open_study(), Client()
    (form,) = forms_in(client.get(study.join_path).text, study.join_path)
    form.submit(Client())
    SentForm.objects.update(response="", sent_at=timezone.now() - timedelta(minutes=1))
    first, second = form.submit(client), form.submit(client)
    assert first["Location"].startswith("/work/") and second["Location"] == first["Location"]


def test_a_second_click_that_carries_the_new_session_is_a_repeat(researcher):
    client = Client(enforce_csrf_checks=True)
    form = form_on(client, "/login/", "password")
    for _ in range(2):
        assert form.submit(client, username=researcher.email, password=PASSWORD)["Location"] == "/"


def test_log_out_works_from_an_old_tab_but_not_from_another_site(researcher, admin):
    def log_out_button(client):
        return next(form for form in forms_in(client.get("/account/").text, "/") if form.label == "Log out")

    client = browser_of(researcher)
    old = log_out_button(client)
    log_in(client, researcher)
    log_out_button(browser_of(admin)).submit(client)
    client.post("/logout/")
    assert client.get("/account/").status_code == 200
    old.submit(client)
    assert client.get("/account/").status_code == 302


def test_a_kept_form_is_unreadable_in_the_database_and_lasts_until_it_is_discarded(researcher):
    client = browser_of(researcher)
    form = form_on(client, "/account/", "name")
    del client.cookies["sessionid"]
    login = form.submit(client, name="private words")["Location"]
    assert "private words" not in str([each.get_decoded() for each in Session.objects.all()])
    log_in(client, researcher, login)
    for _ in range(2):
        assert "private words" in client.get("/account/").text
    form_on(client, "/account/", "action").submit(client)
    assert "private words" not in client.get("/account/").text and not ApiToken.objects.exists()


def test_old_responses_are_dropped(researcher):
    client = browser_of(researcher)
    SentForm.objects.update(sent_at=timezone.now() - timedelta(days=15))
    form_on(client, "/account/", "name").submit(client)
    assert SentForm.objects.count() == 1


def test_a_form_from_before_logging_in_again_can_be_sent_with_one_click(researcher):
    client = browser_of(researcher)
    form = form_on(client, "/account/", "name")
    log_in(client, researcher)
    assert form.submit(client, name="my <phone>")["Location"] == "/account/"
    assert not ApiToken.objects.exists()

    kept = next(each for each in forms_in(client.get("/account/").text, "/") if "name" in each.values)
    kept.submit(client)
    assert ApiToken.objects.get().name == "my <phone>"
    assert "Send it now" not in client.get("/account/").text


def test_nobody_else_is_offered_an_unsent_form(researcher, admin):
    client = browser_of(researcher)
    form = form_on(client, "/account/", "name")
    del client.cookies["sessionid"]
    log_in(client, admin, form.submit(client, name="private words")["Location"])
    assert "private words" not in client.get("/account/").text


def test_a_form_planted_by_another_site_is_not_offered(researcher, admin):
    planted = form_on(browser_of(researcher), "/account/", "name")
    victim = browser_of(admin)
    planted.submit(victim)
    assert "Send it now" not in victim.get("/account/").text
    assert not ApiToken.objects.exists()


def test_a_password_is_never_kept(researcher):
    client = browser_of(researcher)
    form = form_on(client, "/account/password/", "old_password")
    del client.cookies["sessionid"]
    log_in(client, researcher, form.submit(client)["Location"])
    assert PASSWORD not in str(dict(client.session))
    assert "fill it in again" in client.get("/account/password/").text


def test_shown_values_name_what_changed():
    shown = Shown.sent({"shown": sign({"total": 3, "last_turn": "Hello"})})
    shown.check(total=3, last_turn="Hello")
    with pytest.raises(StalePage, match="total changed from “3” to “4”; last turn changed"):
        shown.check(total=4, last_turn="Goodbye")


class Settings(EditForm, forms.Form):
    name = forms.CharField()
    target = forms.IntegerField()
    is_open = forms.BooleanField(required=False)


def as_sent(form):
    (parsed,) = forms_in(f"<form>{form}</form>", "/")
    data = QueryDict(mutable=True)
    data.update({name: value for name, value in (parsed.values | parsed.tokens).items() if value})
    return data


def test_an_old_edit_is_laid_over_the_new_values_and_saves_the_second_time():
    data = as_sent(Settings(initial={"name": "Old", "target": 10, "is_open": True}))
    data["name"] = "Mine"
    stored = {"name": "Old", "target": 50, "is_open": False}
    refused = Settings(data, initial=stored)
    assert refused.errors["target"] == ["Meanwhile, this changed from “10” to “50”."]

    again = Settings(as_sent(refused), initial=stored)
    assert again.is_valid()
    assert again.cleaned_data == {"name": "Mine", "target": 50, "is_open": False}
