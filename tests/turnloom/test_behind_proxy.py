"""A real site behind Caddy, with a real mail server. Under `tests.services` its database is PostgreSQL."""

from decimal import Decimal
from types import SimpleNamespace

import httpx
import pytest
from aiosmtpd.smtp import AuthResult
from django.contrib.auth.hashers import make_password
from playwright.sync_api import expect

from collection.models import Turn
from tests.accounts.visits import NEW_PASSWORD, hidden_fields
from tests.collection.crowd import open_study
from tests.conftest import PASSWORD
from tests.mail_server import MailServer
from tests.services import free_port
from tests.tls_proxy import HOST, Certificate, tls_proxy
from tests.waiting import wait_for
from turnloom_core.accounts.models import AuditEntry
from turnloom_core.accounts.tokens import create_token
from turnloom_core.foundation.local_site import local_site


@pytest.fixture
def proxied(site_env, tmp_path):
    def check_login(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login, login.password) == (b"site", b"otter"), handled=False)

    certificate, port, upstream = Certificate(tmp_path), free_port(), free_port()
    url = f"https://{HOST}:{port}"
    security = {"require_starttls": True, "auth_required": True, "authenticator": check_login}
    with (
        tls_proxy(tmp_path, certificate, port, upstream) as log,
        MailServer(tls_context=certificate.for_server(), **security) as mail,
    ):
        env = {
            "TURNLOOM_URL": url,
            "EMAIL_URL": f"smtp+tls://site:otter@{HOST}:{mail.port}",
            "TURNLOOM_EMAIL_FROM": "turnloom@example.org",
            "SSL_CERT_FILE": str(certificate.file),
        }

        def client(address=HOST, **options):
            """A visitor from one of the loopback addresses."""
            transport = httpx.HTTPTransport(verify=certificate.for_client(), local_address=address)
            return httpx.Client(base_url=url, transport=transport, timeout=120, trust_env=False, **options)

        with local_site("--port", str(upstream), "--no-workers", env=env) as site:
            yield SimpleNamespace(url=url, client=client, mail=mail, log=log, process=site.process)


@pytest.fixture
def researcher(researcher):
    """A real site does not know the tests' quick password hasher."""
    researcher.password = make_password(PASSWORD, hasher="pbkdf2_sha256")
    researcher.save()
    return researcher


@pytest.fixture
def visitor(proxied, new_page):
    return lambda: new_page(base_url=proxied.url, ignore_https_errors=True)


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def log_in(page, user, password=PASSWORD):
    page.get_by_label("Email").fill(user.email)
    page.get_by_label("Password").fill(password)
    click(page, "Log in")


def send_form(client, path, button, **fields):
    sent = hidden_fields(client.get(path), button) | fields
    return client.post(path, data=sent, headers={"Origin": str(client.base_url).rstrip("/")})


def test_participants_join_write_judge_come_back_and_withdraw(proxied, visitor, researcher):
    paid = {"reward": Decimal(1), "budget": Decimal(50)}
    study = open_study(researcher, target=1, turns=2, items_per_assignment=1, access_code="otter", **paid)
    owner = visitor()
    owner.goto(study.get_absolute_url())
    log_in(owner, researcher)
    link = owner.get_by_label("Link for participants").input_value()
    assert link == proxied.url + study.join_path

    def take_part(text, *, judges):
        page = visitor()
        page.goto(link)
        page.get_by_label("Access code").fill("otter")
        click(page, "Continue")
        click(page, "I agree")
        if judges:
            page.get_by_label("Yes, someone might say that").check()
        if text:
            page.locator("#text").fill(text)
        click(page, "Send")
        expect(page.get_by_role("heading", name="Thank you!")).to_be_visible()
        return page

    take_part("Is the café open?", judges=False)
    second = take_part("Not until ten.", judges=True)
    take_part(None, judges=True)
    dialogue = study.dialogues.get(state="finished")
    assert [turn.text for turn in dialogue.live_turns()] == ["Is the café open?", "Not until ten."]

    cookies = second.context.cookies()
    assert cookies and all(cookie["secure"] for cookie in cookies)
    personal_link = second.locator("a.whole-link").inner_text()
    assert personal_link.startswith(f"{proxied.url}/me/")
    later = visitor()
    later.goto(personal_link)
    click(later, "Withdraw from the study", "link")
    later.get_by_label("Yes, erase what I wrote").check()
    click(later, "Withdraw")
    expect(later.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    assert not Turn.objects.filter(text="Not until ten.").exists()


def test_logging_in_and_out_and_a_form_that_outlives_its_session(proxied, visitor, researcher):
    page = visitor()
    response = page.goto("/account/")
    assert "max-age=" in response.headers["strict-transport-security"]
    log_in(page, researcher)
    assert page.url == f"{proxied.url}/account/"
    secure = {cookie["name"]: cookie["secure"] for cookie in page.context.cookies()}
    assert secure == {"csrftoken": True, "sessionid": True}

    other_tab = page.context.new_page()
    other_tab.goto(proxied.url)
    click(other_tab, "Log out")
    expect(other_tab.get_by_text("You have logged out.")).to_be_visible()
    page.get_by_label("What it is for").fill("laptop")
    click(page, "Make a token")
    log_in(page, researcher)
    click(page, "Send it now")
    secret = page.get_by_label("Your new token").input_value()
    with proxied.client(headers={"Authorization": f"Bearer {secret}"}) as program:
        assert program.get("/api/v1/studies").status_code == 200


def test_limits_count_each_visitors_own_address(proxied, researcher):
    def attempt(address, password, **options):
        with proxied.client(address, **options) as client:
            return send_form(client, "/login/", "Log in", username=researcher.email, password=password)

    # An address that the visitor states is not believed.
    claims = [{"X-Forwarded-For": f"127.0.0.{number}"} for number in range(3, 8)]
    assert [attempt("127.0.0.2", "wrong", headers=claim).status_code for claim in claims] == [200] * 4 + [429]
    assert "Too many attempts" in attempt("127.0.0.2", PASSWORD).text
    assert attempt("127.0.0.3", PASSWORD).status_code == 302

    study = open_study(target=9, joins_per_hour=1)

    def join(address):
        with proxied.client(address) as client:
            return send_form(client, study.join_path, "Continue").status_code

    assert [join(address) for address in ("127.0.0.2", "127.0.0.2", "127.0.0.3")] == [302, 429, 302]


def test_someone_who_is_locked_out_gets_back_in_by_a_reset_mail(proxied, visitor, researcher):
    secret, page = create_token(researcher, "laptop"), visitor()
    page.goto("/login/")
    for _ in range(5):
        log_in(page, researcher, "wrong")
    expect(page.get_by_role("heading", name="Too many attempts")).to_be_visible()

    click(page, "reset your password", "link")
    page.get_by_label("Email").fill(researcher.email)
    proxied.mail.refuses = "DATA"
    click(page, "Send a link")
    expect(page.get_by_role("alert")).to_contain_text("has refused a message")
    proxied.mail.refuses = None
    click(page, "Send a link")
    (message,) = proxied.mail.messages
    assert (message["From"], message["To"]) == ("turnloom@example.org", researcher.email)

    page.goto(proxied.mail.last_link())
    for field in page.get_by_label("New password").all():
        field.fill(NEW_PASSWORD)
    click(page, "Set password")
    expect(page.get_by_text("1 API token was revoked.")).to_be_visible()
    click(page, "Log out")
    log_in(page, researcher, NEW_PASSWORD)
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
    with proxied.client() as client:
        assert client.get("/api/v1/studies", headers={"Authorization": f"Bearer {secret}"}).status_code == 401
        assert "no longer works" in client.get(proxied.mail.last_link()).text
    assert AuditEntry.objects.get(action="user.password-reset").detail == {"link": "sent by mail"}


def test_the_proxy_logs_an_outage_without_the_visitors_link_or_address(proxied):
    proxied.process.terminate()
    proxied.process.wait()
    with proxied.client("127.0.0.2") as client:
        assert client.get("/me/a-personal-link/").status_code == 502
    log = wait_for(lambda: "502" in (text := proxied.log.read_text()) and "refused" in text and text)
    assert "a-personal-link" not in log and "127.0.0.2" not in log
