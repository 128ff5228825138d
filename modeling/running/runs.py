"""Starts, tracks and stops a report's run: a job to plan it, one for each model, one to draw it."""

import logging
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet, Sum
from django.utils import timezone

from corpora.models import Corpus
from modeling import storage
from modeling.experiments.designs import Design
from modeling.models import Report, ReportStep
from modeling.running import spare_cores
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User
from turnloom_core.foundation.console import OnProgress
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs import queue
from turnloom_core.jobs.models import UNFINISHED, Job, State
from turnloom_core.jobs.registry import job_types
from turnloom_core.jobs.running import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunProgress:
    percent: int
    done: int  # How many models have been measured.
    total: int
    note: str
    time_left: timedelta | None


def start(report: Report, *, fresh: bool = False) -> Report:
    """Run a saved report's design. Its last dashboard stays up until the new one is ready."""
    _cancel_jobs(report)
    with transaction.atomic():
        report.state, report.fresh, report.error = Report.State.RUNNING, fresh, ""
        report.started_at = timezone.now()
        report.save(update_fields=["state", "fresh", "error", "started_at"])
        report.steps.all().delete()
        add_step(report, ReportStep.Kind.PLAN, "Planning")
    return report


def resume(report: Report, actor: User) -> None:
    """Measure what a failed or cancelled run left out."""
    if report.state == Report.State.RUNNING:
        raise UserError("It is running already.")
    if report.command_only:
        raise UserError("It measures its author's model file or code. Use `turnloom experiment run` again.")
    Design.model_validate_json(report.design).require_extras()
    if report.state == Report.State.DONE and report.content and not report.content["incomplete"]:
        raise UserError("Everything has been measured, so there is nothing left to run.")
    readable = Corpus.objects.visible_to(actor)
    if lost := report.versions.exclude(revoked_at=None, corpus__in=readable).first():
        raise UserError(f"{lost} has been revoked or is no longer shared with you. Start a new experiment.")
    start(report)


def refresh(report: Report) -> None:
    """Draw the dashboard again from its cached cells, unless their text has been withdrawn."""
    Report.objects.filter(pk=report.pk).update(awaits_tags=None)
    if not (report.command_only or report.versions.exclude(revoked_at=None).exists()):
        start(report)


def progress_of_part(run: Run, done: int, count: int) -> OnProgress:
    """Reports the progress of one of a job's `count` equal parts, after `done` of them."""
    return lambda part, whole, note: run.progress(done + part / (whole or 1), count, note)


def add_step(report: Report, kind: ReportStep.Kind, name: str, weight: float = 0, **arguments: Any) -> None:
    # An experiment's many small jobs are shown on its own page, and left out of the list of jobs.
    title = "" if kind == ReportStep.Kind.MEASURE else f"{name}: {report}"
    job_type = job_types()[f"experiment.{kind}"]
    if report.command_only:  # No worker serves this queue.
        job_type = replace(job_type, queue="command")
    job = queue.enqueue(job_type, title=title, owner=report.owner, report_id=report.pk, **arguments)
    report.steps.create(kind=kind, job=job, name=name, weight=weight)


def advance(report_id: int) -> None:
    """When all jobs have ended, queues the one that draws the dashboard, or records why the run failed."""
    running = Report.objects.filter(pk=report_id, state=Report.State.RUNNING).defer("content")
    if ReportStep.objects.filter(report=report_id, job__state__in=UNFINISHED).exists():
        return
    with transaction.atomic():
        report = running.select_for_update().first()
        if report is None or report.steps.filter(job__state__in=UNFINISHED).exists():
            return
        stopped = report.steps.exclude(kind=ReportStep.Kind.MEASURE).exclude(job__state=State.DONE).first()
        if stopped:
            running.update(state=stopped.job.state, error=stopped.job.error)
        else:
            add_step(report, ReportStep.Kind.PUBLISH, "Drawing the report")


def cancel(report: Report, actor: User | None) -> bool:
    """Returns whether it was running. Its measurements are kept, so a later run resumes from them."""
    running = Report.objects.filter(pk=report.pk, state=Report.State.RUNNING)
    if not running.update(state=Report.State.CANCELLED):
        return False
    _cancel_jobs(report)
    record(actor, "report.cancel", report)
    return True


def delete(report: Report, actor: User | None) -> None:
    cancel(report, actor)
    with transaction.atomic():
        storage.delete_with_files(report.replays.all())
        record(actor, "report.delete", report)
        report.delete()


def progress_of(report: Report) -> RunProgress:
    ended = ~Q(job__state__in=UNFINISHED)
    models = report.steps.filter(kind=ReportStep.Kind.MEASURE).aggregate(
        total=Count("pk"),
        done=Count("pk", filter=ended),
        whole=Sum("weight"),
        part=Sum("weight", filter=ended, default=0),
        began=Min("job__started_at"),
    )
    working = list(report.steps.filter(job__state=State.RUNNING).select_related("job").order_by("pk"))
    part = models["part"] + sum(step.weight * step.job.percent / 100 for step in working)
    share = part / models["whole"] if models["total"] else 0
    known = models["began"] and models["done"] and 0 < share < 1
    left = (timezone.now() - models["began"]) * (1 - share) / share if known else None
    note = "; ".join(step.name for step in working[:3]) or "Waiting for a free worker"
    return RunProgress(int(100 * share), models["done"], models["total"], note, left)


def failures(report: Report) -> list[str]:
    failed = report.steps.filter(kind=ReportStep.Kind.MEASURE, job__state__in=[State.FAILED, State.CANCELLED])
    return [
        f"{step}: {step.job.error or 'Cancelled.'}" for step in failed.select_related("job").order_by("pk")
    ]


def finish(report: Report, on_progress: OnProgress | None = None, *, all_cores: bool = False) -> Report:
    """Do the run's jobs in this process, beside any workers. Raises unless a dashboard comes of it."""
    try:
        with ExitStack() as stack:
            while report.state == Report.State.RUNNING:
                if on_progress:
                    now = progress_of(report)
                    on_progress(now.percent, 100, f"{now.done} of {now.total} models" if now.total else "")
                job = take_job(report.steps.all())
                if job is None:
                    queue.requeue_expired()
                    time.sleep(0.1)
                elif all_cores and report.steps.filter(job=job, kind=ReportStep.Kind.PLAN).exists():
                    stack.enter_context(spare_cores.working_on(report))
                advance(report.pk)
                report.refresh_from_db(fields=["state"])
    except KeyboardInterrupt:
        cancel(report, None)
        raise
    report.refresh_from_db()
    if report.state != Report.State.DONE:
        raise UserError(report.error or f"{report} was cancelled.")
    return report


def take_job(steps: QuerySet[ReportStep]) -> Job | None:
    """Do one of these steps in this process, if any is queued."""
    job = queue.claim(Job.objects.filter(state=State.QUEUED, pk__in=steps.values("job")))
    try:
        if job:
            Run(job).perform(retry=False)
    except UserError:
        pass  # The error is recorded on the job, and the other jobs continue.
    except Exception:
        log.exception("A job of an experiment failed")
    return job


def _cancel_jobs(report: Report) -> None:
    # The plan first, so that it cannot add jobs once the others have been listed.
    for steps in (report.steps.filter(kind=ReportStep.Kind.PLAN), report.steps.all()):
        for job in Job.objects.unfinished().filter(pk__in=steps.values("job")):
            queue.cancel(job)
