"""Adds, serves and prunes the versions of a stored model."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Max, QuerySet

from corpora.models import CorpusVersion
from modeling import access
from modeling.experiments import runs
from modeling.models import Build, Predictor
from modeling.storage import artefacts
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown

KEPT_BUILDS = 5  # In addition to the served one.


def served_build(predictor: Predictor) -> Build | None:
    return next(iter(access.served_to(None, predictor=predictor)), None)


@transaction.atomic
def add(build: Build, sources: Iterable[CorpusVersion], rival_id: int | None) -> None:
    """Saves a new version, and serves it if it passed against the version that is still being served."""
    predictor = build.predictor = Predictor.objects.select_for_update().get(pk=build.predictor_id)
    build.number = predictor.builds.aggregate(last=Max("number", default=0))["last"] + 1
    build.save()
    build.versions.set(sources)
    # Meanwhile its text may have been withdrawn or unshared, or a person may have chosen another model.
    if build.passed and predictor.served_id == rival_id and not access.obstacles([build], None):
        Predictor.objects.filter(pk=predictor.pk).update(served=build)
    prune(predictor)


def serve(build: Build, actor: User | None, shown: Shown = NOTHING_SHOWN) -> None:
    """Roll back, or forward. The next model trained must be no worse than this one."""
    with transaction.atomic():
        predictor = Predictor.objects.select_for_update().get(pk=build.predictor_id)
        build.refresh_from_db(fields=["file"])
        access.require_usable(build, actor)
        if predictor.served == build:
            return
        shown.check(the_served_version=predictor.served and predictor.served.number)
        predictor.served = build
        predictor.save(update_fields=["served"])
        record(actor, "model.serve", build)
    if report := predictor.follow.report:
        runs.refresh(report)


@transaction.atomic
def prune(predictor: Predictor, keep: int = KEPT_BUILDS) -> int:
    """Deletes the files of all but the served model and the newest `keep` others. Their figures stay."""
    predictor = Predictor.objects.select_for_update().get(pk=predictor.pk)
    spare = predictor.builds.exclude(file="").exclude(pk=predictor.served_id or 0).order_by("-number")
    return delete_files(Build.objects.filter(pk__in=[build.pk for build in spare[keep:]]))


def delete_files(builds: QuerySet[Build]) -> int:
    files = dict(builds.exclude(file="").values_list("pk", "file"))
    Build.objects.filter(pk__in=files).update(file="")
    artefacts.delete_after_commit(files.values())
    return len(files)
