"""What a run's jobs do."""

from django.utils import timezone

from corpora.personal_details import RULES_VERSION
from modeling import storage
from modeling.experiments.designs import plan_of, refuse_revoked
from modeling.experiments.measuring import CellRunner, measured
from modeling.experiments.plan import Cell
from modeling.experiments.results import Results
from modeling.models import Measurement, Replay, Report, ReportStep
from modeling.reports import replays
from modeling.reports.assembly import assemble
from modeling.running import runs
from modeling.running.scheduling import tasks_for
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs.models import State
from turnloom_core.jobs.running import Run


def plan_run(run: Run, report: Report) -> None:
    cells = plan_of(report).cells
    cached = _measured(report, cells)
    tasks = tasks_for([cell for cell in cells if cell.signature not in cached])
    with run.finishing():
        for key, name, weight, group in tasks:
            in_this_run = f"{run.job.pk}-{group}"
            runs.add_step(report, ReportStep.Kind.MEASURE, name, weight, group=in_this_run, training_key=key)


def measure_model(run: Run, report: Report, training_key: str) -> None:
    """A cell that fails does not stop the others that share its model."""
    plan, errors = plan_of(report), []
    cells = [cell for cell in plan.cells if cell.training_key == training_key]
    if not cells:
        raise UserError("A file that the experiment names has changed since it began. Run it again.")
    for done, cell in enumerate(cells):
        run.progress(done, len(cells))
        try:
            refuse_revoked(cell.versions())
            if not _measured(report, [cell]):
                CellRunner(cell, plan.workspace, runs.progress_of_part(run, done, len(cells))).measure()
        except Exception as error:
            errors.append(error)
    if not report.steps.filter(job__state=State.QUEUED).exists():
        plan.workspace.clear()
    if errors:
        raise errors[0]
    with run.finishing():  # Ends the job now, so that `runs.advance` can see whether it was the last.
        pass


def publish(run: Run, report: Report) -> None:
    plan, failures = plan_of(report), runs.failures(report)
    plan_of.cache_clear()
    results = Results.gather(plan.cells, _measured(report, plan.cells), plan.setup)
    if not results.scores:
        refuse_revoked(report.versions.all())
        raise UserError(failures[0] if failures else "Nothing could be measured: no test word counts.")
    content, untagged = assemble(report, plan, results, failures, run.progress)
    new_replays = replays.record(report, results)
    with run.finishing():
        Report.objects.filter(pk=report.pk).update(
            state=Report.State.DONE,
            signature=plan.signature,
            finding=next(each.finding for each in [*content.sections, content.results] if not each.quotes),
            content=content.model_dump(mode="json"),
            awaits_tags=untagged,
            masking_rules=RULES_VERSION,
            published_at=timezone.now(),
        )
        report.quotes.set({section.quotes for section in content.sections if section.quotes})
        storage.delete_with_files(report.replays.all())
        Replay.objects.bulk_create(new_replays)


def _measured(report: Report, cells: list[Cell]) -> dict[str, Measurement]:
    return measured(cells, since=report.started_at if report.fresh else None)
