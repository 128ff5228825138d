"""Access that is taken away is gone, and the audit trail says so."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from tests.accounts.visits import TYPED_TWICE, hidden_fields, is_logged_in, link_works, token_works
from tests.conftest import PASSWORD
from turnloom_core.accounts import passwords, people
from turnloom_core.accounts.models import ApiToken, AuditEntry, Invitation, ResetLink, Role, User
from turnloom_core.accounts.tokens import create_token
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import Shown, StalePage


def trail(*actions):
    entries = AuditEntry.objects.filter(action__in=actions).order_by("pk")
    return list(entries.values_list("actor", "action", "subject", "detail"))


@pytest.mark.parametrize("way", ["change", "reset"])
def test_a_new_password_ends_tokens_other_sessions_and_links(way, researcher, admin, client_for):
    here, elsewhere = client_for(researcher), client_for(researcher)
    secrets = [create_token(researcher, "laptop"), create_token(researcher, "pad", prediction_only=True)]
    colleagues, spare = create_token(admin, "other"), people.reset_link(researcher, admin)
    if way == "change":
        page = here.post("/account/password/", {"old_password": PASSWORD, **TYPED_TWICE}, follow=True)
    else:
        here = Client()
        page = here.post(here.get(people.reset_link(researcher, admin)).url, TYPED_TWICE, follow=True)
    assert "2 API tokens were revoked." in page.text
    assert [token_works(secret) for secret in [*secrets, colleagues]] == [False, False, True]
    assert (is_logged_in(here), is_logged_in(elsewhere), link_works(spare)) == (True, False, False)
    detail = {"link": f"made by {admin.email}"} if way == "reset" else {}
    assert trail(f"user.password-{way}", "token.revoke") == [
        (researcher.pk, f"user.password-{way}", researcher.email, detail),
        (researcher.pk, "token.revoke", "laptop", {"person": researcher.email}),
        (researcher.pk, "token.revoke", "pad", {"person": researcher.email}),
    ]


def test_a_refused_password_ends_nothing(researcher, client_for):
    secret = create_token(researcher, "laptop")
    client_for(researcher).post("/account/password/", {"old_password": "wrong", **TYPED_TWICE})
    assert token_works(secret)
    assert trail("user.password-change") == []


def test_enabling_an_account_revives_no_session_token_or_link(make_user, admin, client_for):
    person = make_user(Role.ADMIN)
    session, secret = client_for(person), create_token(person, "laptop")
    person.refresh_from_db()
    resets = [people.reset_link(person, admin), people.reset_link(make_user(Role.ANNOTATOR), person)]
    others = [people.login_link(person), people.invite(Role.ADMIN, person)]
    for is_active in (False, True):
        people.change_access(person, role=Role.ADMIN, is_active=is_active, by=admin)
    assert (is_logged_in(session), token_works(secret)) == (False, False)
    assert [link_works(link) for link in resets] == [False, False]
    assert [Client().get(link).status_code for link in others] == [404, 404]

    session.post("/login/", {"username": person.email, "password": PASSWORD})
    assert is_logged_in(session) and link_works(people.reset_link(person, admin))


def test_what_was_made_as_an_account_was_disabled_ends_when_it_is_enabled(researcher, admin):
    people.change_access(researcher, role=Role.RESEARCHER, is_active=False, by=admin)
    secret = create_token(researcher, "in flight")
    with pytest.raises(UserError, match="has just changed"):
        passwords.change_password(researcher, "set in flight")
    with pytest.raises(UserError, match="disabled"):
        people.reset_link(researcher, admin)
    people.change_access(researcher, role=Role.RESEARCHER, is_active=True, by=admin)
    assert not token_works(secret)


def test_a_change_of_role_leaves_the_persons_session_and_tokens(researcher, admin, client_for):
    session, secret = client_for(researcher), create_token(researcher, "laptop")
    people.change_access(researcher, role=Role.ADMIN, is_active=True, by=admin)
    assert is_logged_in(session) and token_works(secret)


def test_links_die_with_their_makers_admin_role(researcher, admin, make_user):
    maker = make_user(Role.ADMIN)
    theirs, anothers = people.reset_link(researcher, maker), people.reset_link(researcher, admin)
    invitation, visitor = people.invite(Role.ADMIN, maker, "Sam"), Client()
    opened = visitor.get(theirs).url
    people.change_access(maker, role=Role.RESEARCHER, is_active=True, by=admin)
    with pytest.raises(UserError, match="Only an admin"):
        people.invite(Role.ADMIN, maker)
    people.change_access(maker, role=Role.ADMIN, is_active=True, by=admin)
    assert (link_works(theirs), link_works(anothers)) == (False, True)
    assert Client().get(invitation).status_code == 404
    assert "no longer works" in visitor.post(opened, TYPED_TWICE).text
    assert User.objects.get(pk=researcher.pk).check_password(PASSWORD)
    assert trail("user.uninvite", "user.reset-link-revoke") == [
        (admin.pk, "user.uninvite", "Sam", {"role": "admin"}),
        (admin.pk, "user.reset-link-revoke", researcher.email, {"link": f"made by {maker.email}"}),
    ]


def test_an_admin_lists_and_revokes_a_persons_tokens_and_links(researcher, admin, client_for):
    secrets = [create_token(researcher, name) for name in ("laptop", "keyboard")]
    links = [people.reset_link(researcher, admin), people.reset_link(researcher, None)]
    client, page = client_for(admin), f"/people/{researcher.pk}/"
    listed = client.get(page).text
    assert all(name in listed for name in ("laptop", "keyboard", f"Made by {admin.email}", "by a command"))

    for what, model in [("tokens", ApiToken), ("reset-links", ResetLink)]:
        address = f"{page}{what}/{model.objects.earliest('pk').pk}/revoke/"
        assert "no longer works" in client.post(address, follow=True).text
        assert "Nothing was done" in client.post(address, follow=True).text
    assert [*map(token_works, secrets), *map(link_works, links)] == [False, True, False, True]
    assert trail("token.revoke") == [(admin.pk, "token.revoke", "laptop", {"person": researcher.email})]
    assert "laptop" not in client.get(page).text


def test_nobody_revokes_anothers_token_from_their_own_page(researcher, annotator, client_for):
    secret = create_token(researcher, "laptop")
    client_for(annotator).post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert token_works(secret)


def test_a_link_that_has_lapsed_is_not_listed(researcher, annotator, admin, client_for):
    links = [people.reset_link(person, admin) for person in (researcher, annotator)]
    client_for(researcher)
    annotator.reset_links.update(created_at=F("created_at") - timedelta(hours=25))
    assert (list(map(link_works, links)), passwords.open_links().count()) == ([False, False], 0)


def test_an_old_access_form_does_not_enable_a_disabled_account(annotator, admin, client_for):
    client, address = client_for(admin), f"/people/{annotator.pk}/"
    old = hidden_fields(client.get(address), "Save") | {"role": "researcher", "is_active": "on"}
    people.change_access(annotator, role=Role.ANNOTATOR, is_active=False, by=admin)
    page = client.post(address, old)
    form = page.context["form"]
    assert "out of date" in page.text
    assert (form["role"].value(), form["is_active"].value()) == ("researcher", False)
    assert User.objects.filter(pk=annotator.pk, is_active=False, role=Role.ANNOTATOR).exists()

    page = client.post(address, hidden_fields(page, "Save") | {"role": "researcher"}, follow=True)
    assert "role is now researcher" in page.text
    with pytest.raises(StalePage):  # The same check, under the lock.
        shown = Shown({"is_active": "on"})
        people.change_access(annotator, role=Role.ANNOTATOR, is_active=True, by=admin, shown=shown)


def test_each_kind_of_link_and_a_token_is_made_once_by_two_clicks(researcher, admin, client_for):
    client = client_for(admin)
    for address, button, fields, model in [
        ("/people/", "Make a link", {"role": "annotator"}, Invitation),
        (f"/people/{researcher.pk}/", "Make a reset link", {"reset": 1}, ResetLink),
        ("/account/", "Make a token", {"name": "laptop"}, ApiToken),
    ]:
        sent = hidden_fields(client.get(address), button) | fields
        first, second = (client.post(address, sent).text for _ in range(2))
        assert (model.objects.count(), second) == (1, first)
        assert "Copy it" in first


def test_a_restore_does_not_bring_back_a_revoked_link(transactional_db, researcher, admin, cli, tmp_path):
    revoked = people.reset_link(researcher, admin)
    assert cli("backup", tmp_path / "site.zip").exit_code == 0
    passwords.revoke_links(ResetLink.objects.all(), admin)
    newer = people.reset_link(researcher, admin)
    assert cli("restore", tmp_path / "site.zip", "--replace").exit_code == 0
    assert (link_works(revoked), link_works(newer)) == (False, True)
