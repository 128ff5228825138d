import logging
import socket
from urllib.parse import urlsplit

import httpx
import pytest
from django.db import IntegrityError, transaction

from tests.collection import crowd
from tests.jobs.declaring import job
from turnloom_core.accounts.models import User
from turnloom_core.foundation.local_site import local_site
from turnloom_core.jobs.queue import enqueue

PERSONAL = "Wanjiru"


@pytest.fixture
def logged(caplog):
    """What the site's own handler would write."""
    (handler,) = (each for each in logging.getLogger().handlers if each.name == "stderr")
    return lambda: "\n".join(map(handler.format, caplog.records))


def fail_over_someone(*_):
    try:
        with transaction.atomic():  # PostgreSQL quotes the value.
            User.objects.bulk_create([User(email=PERSONAL), User(email=PERSONAL)])
    except IntegrityError:
        int(PERSONAL)


failing_job = job("test.fail_over_someone")(fail_over_someone)


def test_a_failed_job_is_logged_by_its_place_and_not_its_words(run_jobs, logged):
    enqueue(failing_job)
    run_jobs()
    assert all(part in logged() for part in ("ValueError", "IntegrityError", "in fail_over_someone"))
    assert PERSONAL not in logged()


def test_a_failed_request_is_logged_without_its_link_or_its_words(researcher, client, logged, monkeypatch):
    link = crowd.Worker(crowd.open_study(researcher)).participant.get_absolute_url()
    monkeypatch.setattr("collection.workflow.arrivals.refusal", fail_over_someone)
    with pytest.raises(ValueError):
        client.get(link)
    assert "<token>" in logged() and "ValueError" in logged()
    assert PERSONAL not in logged() and link not in logged()


def test_the_web_server_logs_no_visitors_address_or_request(site_env, capfd):
    with local_site("--no-workers", "--web-processes", "1") as site:
        with socket.create_connection(("127.0.0.1", urlsplit(site.url).port)) as visitor:
            visitor.sendall(f"GET /{PERSONAL}\r\n\r\n".encode())
            assert b"400" in visitor.recv(100)
        httpx.get(site.url, headers={"Host": PERSONAL}, timeout=120)
    log = capfd.readouterr().err
    assert "DisallowedHost" in log
    assert PERSONAL not in log and "127.0.0.1" not in log
