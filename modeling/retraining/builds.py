"""Which of a predictor's models is served, and which are kept."""

from collections.abc import Iterable
from functools import partial

from django.db import transaction
from django.db.models import Max, QuerySet

from corpora.models import CorpusVersion
from modeling import access
from modeling.experiments import runs
from modeling.models import Build, Predictor
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.files import delete_file
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown

KEPT_BUILDS = 5  # Beside the served one.


def served_build(predictor: Predictor) -> Build | None:
    return next(iter(access.usable_by(None, Build.objects.filter(pk=predictor.served_id or 0))), None)


def refuse_unusable(build: Build, user: User | None = None) -> None:
    if not Build.objects.usable().contains(build):
        raise UserError(f"{build} has been pruned, or was trained on text that has since been withdrawn.")
    if obstacle := access.obstacles([build], user).get(build):
        raise UserError(f"{build} cannot be used. {obstacle}")


@transaction.atomic
def add(build: Build, versions: Iterable[CorpusVersion], rival_id: int | None) -> None:
    """Save a new model under the next number, and serve it if it passed against the one still served."""
    predictor = Predictor.objects.select_for_update().get(pk=build.predictor_id)
    build.number = predictor.builds.aggregate(last=Max("number", default=0))["last"] + 1
    build.save()
    build.versions.set(versions)
    # Meanwhile its text may have been withdrawn or unshared, or a person may have chosen another model.
    usable = access.usable_by(None, Build.objects.filter(pk=build.pk))
    if build.passed and predictor.served_id == rival_id and usable:
        Predictor.objects.filter(pk=predictor.pk).update(served=build)
    prune(predictor)


def serve(build: Build, actor: User | None, shown: Shown = NOTHING_SHOWN) -> None:
    """Roll back, or forward. The next model trained must be no worse than this one."""
    with transaction.atomic():
        predictor = Predictor.objects.select_for_update().get(pk=build.predictor_id)
        refuse_unusable(build, actor)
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
    for name in files.values():
        transaction.on_commit(partial(delete_file, name))
    return len(files)
