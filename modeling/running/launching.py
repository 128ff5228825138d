"""Turns a researcher's request into a running report."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import ValidationError

from corpora.arrays.text_files import read_text
from corpora.models import Corpus, CorpusVersion
from modeling.experiments.definition import find_definition
from modeling.experiments.designs import Design, label_of, other_corpora
from modeling.models import Report
from modeling.reports import publishing
from modeling.reports.downloads import SignedDesign
from modeling.running import runs
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError

# The same request within this time is taken for a double submission, such as from a second tab.
REPEATS_WITHIN = timedelta(hours=1)


def launch(
    experiment: str,
    versions: Sequence[CorpusVersion],
    owner: User | None,
    options: dict[str, Any] | None = None,
    *,
    title: str = "",
    folder: Path | None = None,
    fresh: bool = False,
) -> Report:
    """Queue an experiment on exactly these versions. `runs.finish` runs it in this process."""
    design = Design.of(experiment, versions, options or {}, folder)
    design.require_extras()
    with transaction.atomic():
        report = Report(owner=owner, title=title or _title_for(design, versions))
        set_design(report, design, versions)
        record(owner, "report.start", report)
        return runs.start(report, fresh=fresh)


def launch_once(
    experiment: str,
    versions: Sequence[CorpusVersion],
    owner: User | None,
    options: dict[str, Any],
    title: str = "",
) -> Report:
    """For pages: an experiment that this person is running, or has just run, is not started again."""
    design = Design.of(experiment, versions, options, None)
    same = Report.objects.filter(
        Q(state=Report.State.RUNNING)
        | Q(state=Report.State.DONE, started_at__gte=timezone.now() - REPEATS_WITHIN),
        owner=owner,
        versions=versions[0],
        design=design.model_dump_json(),
        title=title or _title_for(design, versions),
    )
    with transaction.atomic():
        versions[0].corpus.lock()
        return same.last() or launch(experiment, versions, owner, options, title=title)


def _title_for(design: Design, versions: Sequence[CorpusVersion]) -> str:
    tested = [version.corpus.name for version in design.tested_versions(versions)]
    names = ", ".join(tested) if len(tested) < 4 else f"{len(tested)} corpora"
    return f"{find_definition(design.experiment).title}: {names}"[:300]


def set_design(report: Report, design: Design, versions: Sequence[CorpusVersion]) -> None:
    report.design, report.started_at = design.model_dump_json(), timezone.now()
    report.label = label_of(versions)
    report.save(update_fields=["design", "label"] if report.pk else None)
    # Access to the last dashboard's words depends on its sources, so they go if a source is dropped.
    if report.versions.exclude(corpus__in=[version.corpus_id for version in versions]).exists():
        publishing.delete_words(report, CorpusVersion.objects.all())
    report.versions.set(versions)


def with_other_corpora(
    experiment: str, versions: Sequence[CorpusVersion], user: User | None
) -> list[CorpusVersion]:
    """The versions named, and those that an experiment takes when it is given none, or only its target."""
    definition = find_definition(experiment)
    if not versions:
        if not definition.tests_every_corpus:
            raise UserError(f"The experiment {experiment} needs a corpus to test on. Name one.")
        return other_corpora(None, user)
    if definition.adds_other_corpora and len(versions) == 1:
        return [*versions, *other_corpora(versions[0].corpus, user)]
    return list(versions)


def compare_models(corpus: Corpus, owner: User | None) -> Report:
    """The first report on a corpus: its own model against one that has read the other corpora too."""
    return launch_once(
        "comparison", with_other_corpora("comparison", [current_version(corpus)], owner), owner, {}
    )


def rerun(design: Design, title: str) -> Report:
    """For a command: measure a design afresh, on whichever versions here have the same content."""
    hashes = [pinned.content_hash for pinned in design.corpora]
    same = CorpusVersion.objects.filter(content_hash__in=hashes, revoked_at=None)
    versions = design.find_versions(list(same.select_related("corpus")))
    folder = Path(design.folder or Path.cwd())
    return launch(design.experiment, versions, None, design.options, title=title, folder=folder, fresh=True)


def find_design(signature_or_file: str) -> SignedDesign:
    """From a report on this site, or from the signature.json in a report's folder."""
    path = Path(signature_or_file)
    if path.exists():
        path = path / "signature.json" if path.is_dir() else path
        try:
            return SignedDesign.model_validate_json(read_text(path))
        except ValidationError as error:
            raise UserError(f"{path} is not the signature.json of a Turnloom report.") from error
    report = Report.objects.filter(signature=signature_or_file).exclude(signature="").order_by("pk").last()
    if report is None or report.content is None:
        raise UserError(f"There is no file or report with the signature {signature_or_file}.")
    design = Design.model_validate_json(report.content["design"])
    return SignedDesign(signature=report.signature, title=report.title, design=design)


def current_version(corpus: Corpus) -> CorpusVersion:
    if version := corpus.current:
        return version
    raise UserError(f"{corpus} has no text at present.")
