import os
import subprocess
from datetime import timedelta

from django.db import OperationalError, connection
from django.utils import timezone

from turnloom_core.foundation.local_site import TURNLOOM
from turnloom_core.jobs.models import Job


def test_an_https_address_is_all_that_the_deployment_check_needs(site_env):
    env = os.environ | {"TURNLOOM_URL": "https://dialogues.example.org", "TURNLOOM_SECRET_KEY": ""}
    env.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)  # The browser tests set it.
    command = [*TURNLOOM, "check", "--deploy", "--fail-level", "WARNING"]
    checked = subprocess.run(command, env=env, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def test_a_site_is_ready_only_with_its_database_and_a_worker(db, client):
    def statuses():
        return [client.get(path).status_code for path in ("/healthz", "/readyz")]

    def refuse(*_):
        raise OperationalError

    assert statuses() == [200, 200]
    with connection.execute_wrapper(refuse):
        assert statuses() == [200, 503]
    Job.objects.create(queue="quick", run_after=timezone.now() - timedelta(minutes=3))
    assert statuses() == [200, 503]


def test_pages_allow_no_foreign_or_inline_script_and_no_frame(db, client):
    for path in ("/login/", "/missing", "/api/v1/studies"):
        policy = dict(part.split(" ", 1) for part in client.get(path)["Content-Security-Policy"].split("; "))
        assert policy.get("script-src", policy["default-src"]) == "'self'"
        assert policy["frame-ancestors"] == "'none'"
