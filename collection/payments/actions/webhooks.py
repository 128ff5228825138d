"""An event from Prolific only asks for a sync, so a repeated, late or lost one does no harm."""

from collections.abc import Mapping

from django.core.cache import cache
from django.urls import reverse

from collection.models import Study
from collection.payments.platforms import prolific_of, recruitment_of
from collection.payments.tasks import request_sync
from collection.recruiters.errors import RequestRefused
from collection.recruiters.prolific import webhooks

SECRET_SECONDS = 300


def path_for(study: Study) -> str:
    return reverse("payments:prolific_event", args=[prolific_of(study).workspace])


def subscribe(study: Study, target_url: str) -> None:
    try:
        webhooks.subscribe(prolific_of(study), target_url)
    except RequestRefused:
        recruitment_of(study).update(subscribed=False)
        raise
    recruitment_of(study).update(subscribed=True)


def receive(workspace: str, headers: Mapping[str, str], body: bytes) -> bool:
    """Say whether the event is genuine. It names no study, so each one in its workspace is looked at."""
    subscribed = Study.objects.filter(
        recruiter=Study.Recruiter.PROLIFIC,
        recruitment__subscribed=True,
        recruitment__options__workspace=workspace,
    )
    timestamp = headers.get("X-Prolific-Request-Timestamp", "")
    signature = headers.get("X-Prolific-Request-Signature", "")
    signed = [
        study
        for study in subscribed.select_related("recruitment")
        if webhooks.is_signed(_secret(study, workspace), timestamp, body, signature)
    ]
    for study in signed:
        if not (study.state == Study.State.CLOSED and study.recruitment.idle):
            request_sync(study)
    return bool(signed)


def _secret(study: Study, workspace: str) -> str:
    """Read from Prolific and kept in memory only, so a replaced secret is picked up and none is stored."""
    prolific = prolific_of(study)
    key = f"prolific-secret:{prolific.connection.url}:{workspace}"
    return cache.get_or_set(key, lambda: webhooks.read_secret(prolific), SECRET_SECONDS) or ""
