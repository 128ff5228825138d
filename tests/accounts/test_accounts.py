from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from tests.conftest import PASSWORD
from turnloom_core.accounts import people
from turnloom_core.accounts.models import ApiToken, AuditEntry, Invitation, Role, User
from turnloom_core.accounts.pseudonyms import pseudonymiser
from turnloom_core.accounts.tokens import create_token

pytestmark = pytest.mark.django_db


def join(link, email="New@Example.org", password=PASSWORD):
    return Client().post(link, {"name": "New", "email": email, "password1": password, "password2": password})


def log_in(email, password):
    return Client().post("/login/", {"username": email, "password": password})


def test_the_first_admin_link_works_once_and_ends_the_others():
    earlier, link = people.first_admin_link(), people.first_admin_link()
    assert join(link).status_code == 302
    assert User.objects.get(email="new@example.org").role == Role.ADMIN
    assert [join(spent, "second@example.org").status_code for spent in (link, earlier)] == [404, 404]
    assert people.first_admin_link() is None


def test_a_weak_password_or_taken_address_leaves_the_invitation_open(admin):
    link = people.invite(Role.ANNOTATOR, admin)
    assert "too short" in join(link, password="short").text
    assert "already exists" in join(link, admin.email.upper()).text
    assert join(link).status_code == 302


def test_invitations_expire(admin):
    link = people.invite(Role.RESEARCHER, admin)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert join(link).status_code == 404


def test_five_wrong_passwords_lock_the_account_however_it_is_spelled(researcher, annotator):
    assert log_in(researcher.email.upper(), PASSWORD).status_code == 302
    for spelling in (str.upper, str.lower, str.title, str.upper, str.lower):
        log_in(spelling(researcher.email), "wrong")
    assert log_in(researcher.email, PASSWORD).status_code == 429
    assert log_in(annotator.email, PASSWORD).status_code == 302


def test_a_reset_link_sets_a_password_once(researcher, admin, client_for):
    link = client_for(admin).post(f"/people/{researcher.pk}/", {"reset": 1}).context["link"]
    visitor = Client()
    visitor.post(
        visitor.get(link).url, {"new_password1": "quite another one", "new_password2": "quite another one"}
    )
    assert log_in(researcher.email, "quite another one").status_code == 302
    assert "no longer works" in Client().get(link, follow=True).text


def test_only_an_account_with_no_password_sets_one_without_the_old(admin, researcher, client_for):
    admin.set_unusable_password()
    admin.save()
    new = {"new_password1": "quite another one", "new_password2": "quite another one"}
    statuses = [client_for(user).post("/account/password/", new).status_code for user in (admin, researcher)]
    assert statuses == [302, 200]
    assert log_in(admin.email, "quite another one").status_code == 302


def test_a_page_that_keeps_itself_current_says_when_its_login_ends_and_stays_open(client):
    response = client.get("/jobs/1/progress/", headers={"HX-Request": "true"})
    assert response.status_code == 286 and "HX-Redirect" not in response
    assert "Your session has ended" in response.text and "<form" not in response.text


def test_a_login_link_works_once(admin):
    link = people.login_link(admin)
    assert [Client().get(link).status_code for _ in range(2)] == [302, 404]


def test_role_changes_are_audited_and_the_last_admin_stays(admin, annotator, client_for):
    client = client_for(admin)
    assert (
        "needs an admin" in client.post(f"/people/{admin.pk}/", {"role": "researcher", "is_active": 1}).text
    )
    assert User.objects.get(pk=admin.pk).is_admin
    client.post(f"/people/{annotator.pk}/", {"role": "researcher", "is_active": 1})
    assert AuditEntry.objects.get(action="user.role").detail == {"was": "annotator", "now": "researcher"}
    assert "user.role" in b"".join(client.get("/people/audit/?csv=1").streaming_content).decode()


def test_tokens_stop_with_their_user_and_prediction_tokens_reach_nothing_else(researcher):
    def status(secret):
        return Client().get("/api/v1/jobs/1", headers={"Authorization": f"Bearer {secret}"}).status_code

    full, keyboard = create_token(researcher, "a"), create_token(researcher, "b", prediction_only=True)
    assert (status(full), status(keyboard), status("guess")) == (404, 403, 401)
    assert full not in str(list(ApiToken.objects.values()))
    User.objects.update(is_active=False)
    assert status(full) == 401


def test_pseudonyms_are_stable_and_differ_between_people():
    assert pseudonymiser()("A1") == pseudonymiser()("A1") != pseudonymiser()("A2")
