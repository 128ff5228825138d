from django.db.models import Exists, OuterRef, Q

from collection.models import Assignment, Study
from collection.studies import publishing
from collection.studies.publishing import publish_job
from collection.withdrawal import empty_write_ahead_log
from collection.workflow import assignments, open_link
from turnloom_core.jobs.registry import periodic
from turnloom_core.jobs.running import Run

__all__ = ["empty_write_ahead_log", "publish_job"]


@periodic(seconds=15)
def lapse_leases(run: Run) -> None:
    unfinished = Assignment.objects.filter(
        study=OuterRef("pk"), state__in=[Assignment.State.WORKING, Assignment.State.LAPSED]
    )
    for study_id in Study.objects.filter(Q(state=Study.State.OPEN) | Exists(unfinished)).values_list(
        "pk", flat=True
    ):
        assignments.sweep(study_id)
    open_link.forget_old_attempts()


@periodic(seconds=10)
def publish_when_due(run: Run) -> None:
    changed = Q(publish_every__gt=0, unpublished_changes__gt=0) | Q(unpublished_removals__gt=0)
    for study in Study.objects.filter(changed):
        if publishing.is_due(study) and not publishing.was_just_tried(study):
            publishing.request_version(study)
