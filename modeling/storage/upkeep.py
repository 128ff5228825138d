"""Deletes what holds withdrawn text, and what nobody needs any more."""

from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from corpora.models import CorpusVersion
from modeling.experiments.running import checkpoints, held_plan
from modeling.models import Build, Follow, Measurement, Replay, Report
from modeling.reports import publishing, replays
from modeling.retraining import builds
from modeling.serving import live
from modeling.storage import artefacts
from turnloom_core.foundation.files import delete_file
from turnloom_core.foundation.repeating import repeat

CELLS_KEPT_FOR = timedelta(days=30)
SECONDS_BETWEEN_TIDYING = 10


def keep_process_tidy() -> None:
    """A job runs on one host only, and cannot reach the others' checkpoints or any process's memory."""
    repeat(drop_own_copies, SECONDS_BETWEEN_TIDYING)


def drop_own_copies() -> None:
    checkpoints.sweep()
    held_plan.release_if_ended()
    live.close_deleted()


def versions_in_use() -> Q:
    """Pruning a version revokes it, which would take its models and its reports' words with it."""
    # A report that is being renewed still shows the replays of its earlier versions.
    replayed = Q(pk__in=Replay.objects.values("version"))
    tried = Q(pk__in=Follow.tried.through.objects.values("corpusversion"))
    return Q(reports__isnull=False) | Q(builds__file__gt="") | replayed | tried


def erase_withdrawn() -> None:
    """Nothing here has been served or shown since its version was revoked. Figures stay."""
    checkpoints.sweep()
    models = Build.objects.exclude(file="").filter(versions__revoked_at__isnull=False)
    cells = Measurement.objects.filter(versions__revoked_at__isnull=False)
    recordings = Replay.objects.filter(version__revoked_at__isnull=False)
    reports = Report.objects.filter(
        pk__in=Report.objects.filter(quotes__revoked_at__isnull=False).values("pk")
    )
    # Nearly always there is nothing, and looking takes no lock.
    if not any(found.exists() for found in (models, cells, recordings, reports)):
        return
    with transaction.atomic():
        builds.delete_files(models)
        _delete_cells(cells)
        replays.delete(recordings)
        for report in reports:
            publishing.delete_words(report, CorpusVersion.objects.exclude(revoked_at=None))


def prune_cells() -> None:
    """A run relies on the cells that it found cached, so this waits until there is none."""
    with transaction.atomic():
        if not Report.objects.filter(state=Report.State.RUNNING).exists():
            _delete_cells(Measurement.objects.filter(measured_at__lt=timezone.now() - CELLS_KEPT_FOR))
    artefacts.sweep()


def _delete_cells(cells: QuerySet[Measurement]) -> None:
    for name in set(cells.values_list("file", flat=True)):
        transaction.on_commit(partial(delete_file, name))
    cells.delete()
