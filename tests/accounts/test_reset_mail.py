import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from tests.accounts.visits import link_works
from tests.mail_server import MailServer
from turnloom_core.accounts.models import AuditEntry, ResetLink, User

SITE = "https://lab.example.org"
SENT = "If that address has an account, a link is on its way. It works once, within a day."


@pytest.fixture
def server(settings, db):
    """Not yet started."""
    server = MailServer()
    settings.SENDS_EMAIL, settings.SITE_URL = True, SITE
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    return server


def answer_to(email):
    page = Client().post("/reset/", {"email": email}).text
    return re.search(r'role="(?:alert|status)">(?:<p>)?(.*?)</p>', page)[1]


def test_the_mail_links_to_the_sites_own_address_and_strangers_get_the_same_answer(server, researcher, admin):
    User.objects.filter(pk=admin.pk).update(is_active=False)
    with server:
        assert {answer_to(email) for email in (researcher.email, admin.email, "no@example.org")} == {SENT}
    assert [message["To"] for message in server.messages] == [researcher.email]
    assert server.last_link().startswith(f"{SITE}/reset/")
    assert link_works(server.last_link().removeprefix(SITE))


def test_a_person_is_sent_one_reset_mail_in_ten_minutes(server, researcher, admin):
    with server:
        for email in (researcher.email, researcher.email.upper(), admin.email):
            assert answer_to(email) == SENT
        ResetLink.objects.update(created_at=F("created_at") - timedelta(minutes=11))
        answer_to(researcher.email)
    assert [message["To"] for message in server.messages] == [researcher.email, admin.email, researcher.email]


def test_everyone_is_told_when_the_server_is_away_and_can_try_again_at_once(server, researcher):
    assert answer_to(researcher.email) == answer_to("no@example.org")
    assert answer_to(researcher.email).startswith("No link was sent")
    with server:
        assert answer_to(researcher.email) == SENT
    assert len(server.messages) == 1


@pytest.mark.parametrize("step", ["RCPT", "DATA"])
def test_a_refused_mail_is_not_shown_as_sent_and_blocks_no_retry(step, server, researcher):
    with server:
        server.refuses = step
        (answer,) = {answer_to(email) for email in (researcher.email, "no@example.org", researcher.email)}
        assert "has refused a message" in answer
        assert list(AuditEntry.objects.values_list("action", flat=True)) == ["user.reset-mail-refused"]
        assert not ResetLink.objects.exists()

        server.refuses = None
        assert answer_to(researcher.email) == answer_to("no@example.org")
        assert link_works(server.last_link().removeprefix(SITE))
        AuditEntry.objects.update(at=F("at") - timedelta(minutes=11))
        assert answer_to("no@example.org") == SENT
