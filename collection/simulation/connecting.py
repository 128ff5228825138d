"""Pointing a study at a fake platform, so that the money code runs on it as it would on a real one."""

from dataclasses import asdict

from collection.models import Study
from collection.payments.platforms import recruitment_of
from collection.payments.tasks import request_sync
from collection.simulation.fakes.prolific import PROJECT, WORKSPACE
from collection.simulation.fakes.server import fake_connection
from turnloom_core.jobs.running import run_now


def connect(study: Study, url: str, **timings: float) -> None:
    fields = asdict(fake_connection(url)) | timings
    recruitment_of(study).update(
        connection_override=fields, options={"workspace": WORKSPACE, "project": PROJECT}
    )


def disconnect(study: Study) -> None:
    recruitment_of(study).update(connection_override=asdict(fake_connection("")), subscribed=False)


def sync_now(study: Study) -> None:
    if job := request_sync(study):
        run_now(job)
