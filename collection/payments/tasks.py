from django.urls import reverse

from collection.models import Assignment, Study
from collection.payments import sync
from collection.payments.ledger import debts
from collection.payments.models import Recruitment
from collection.payments.platforms import PLATFORMS
from turnloom_core.accounts.models import User
from turnloom_core.jobs.models import Job
from turnloom_core.jobs.queue import enqueue
from turnloom_core.jobs.registry import job, periodic
from turnloom_core.jobs.running import Run


@job("payments.sync", queue="quick")
def sync_study(run: Run, study_id: int) -> None:
    sync.sync(study_id)


@job("payments.compare")
def compare_in_full(run: Run, study_id: int) -> dict[str, str]:
    sync.read_in_full(Study.objects.get(pk=study_id), run.progress)
    return {"url": reverse("payments:differences", args=[study_id])}


@periodic(seconds=30)
def poll_platforms(run: Run) -> None:
    published = Recruitment.objects.filter(published_at__isnull=False, connection_override__isnull=True)
    for recruitment in filter(sync.is_due, published.select_related("study")):
        request_sync(recruitment.study)


@periodic(seconds=60)
def record_debts(run: Run) -> None:
    """A study without a platform has no sync, and its backlog should not be left to whoever opens a page."""
    unrecorded = Assignment.objects.filter(in_ledger=False)
    for study in Study.objects.filter(pk__in=unrecorded.values("study")).exclude(recruiter__in=PLATFORMS):
        debts.record_work(study)


def request_sync(study: Study) -> Job | None:
    """Have the platform looked at soon. One study's syncs never overlap."""
    if not Recruitment.objects.filter(study=study, published_at__isnull=False).exists():
        return None
    return enqueue(sync_study, key=f"payments.sync:{study.pk}", again=True, study_id=study.pk)


def request_comparison(study: Study, user: User) -> Job:
    request_sync(study)
    title = f"Compare the payments of {study} with the platform"
    return enqueue(
        compare_in_full, title=title, owner=user, key=f"payments.compare:{study.pk}", study_id=study.pk
    )
