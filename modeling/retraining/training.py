"""The retraining job: train each recipe, keep a worse model back, and renew the dashboard."""

from functools import partial
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.db import transaction

from corpora.models import CorpusVersion
from modeling.evaluation.simulator import evaluate
from modeling.experiments import runs
from modeling.experiments.designs import Design, Plan, label_of
from modeling.experiments.launching import redesign
from modeling.experiments.running.measuring import Bench
from modeling.lm.files import load_model, save_model
from modeling.models import Build, Follow, Predictor, Report
from modeling.reports import wording
from modeling.retraining import builds, follows
from modeling.retraining.changes import measure_change
from modeling.serving.details import MASKING, is_masked
from modeling.storage import artefacts
from turnloom_core.accounts.sharing import change_sharing
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.files import local_path
from turnloom_core.jobs.running import Run

BASELINE = {"Plain n-gram": "kneser-ney"}


class Verdict(NamedTuple):
    passed: bool
    verdict: str
    dev_savings: float | None = None
    rival_savings: float | None = None


def retrain(run: Run, follow: Follow) -> None:
    sources = follows.sources_of(follow)
    if not sources:
        raise UserError(f"{follow.corpus} has no text at present, or its owner no longer shares it.")
    follows.note_attempt(follow, sources)
    predictors = {predictor.title: predictor for predictor in follow.predictors.order_by("pk")}
    recipes = {title: predictor.recipe for title, predictor in predictors.items()}
    models = recipes if "kneser-ney" in recipes.values() else BASELINE | recipes
    plan = Plan(Design.of("recipes", sources, {"models": models}, None), sources)
    cells = [cell for cell in plan.cells if cell.labels["model"] in predictors]
    errors = []
    for done, cell in enumerate(cells):
        title = str(cell.labels["model"])
        try:
            _renew(predictors[title], Bench(cell, plan.workspace, runs.share_of(run, done, len(cells))))
        except UserError as error:
            errors.append(f"{title}: {error}")
    if len(errors) < len(cells):
        _renew_dashboard(follow, plan.design, sources)
    if errors:
        raise UserError(" ".join(errors))


def _renew(predictor: Predictor, bench: Bench) -> None:
    cell = bench.cell
    bench.progress(0, 1, f"Training {predictor.title}")
    served, newest = builds.served_build(predictor), predictor.builds.order_by("number").last()
    # The newest may have been held back, or rolled back from, and training it again would change nothing.
    if served and newest and cell.signature in (served.signature, newest.signature):
        return
    outcome = bench.measure()
    predictor.refresh_from_db()
    rival = builds.served_build(predictor)
    verdict, change = _gate(bench, rival), measure_change(bench, outcome.evaluation, rival)
    origin = {"sources": [text.version.pk for text in cell.train], "recipe": cell.recipe.summary()}
    # Stored last, since a file that no row names for some hours is swept away.
    file = artefacts.store(partial(save_model, bench.model))
    build = Build(
        predictor=predictor,
        target=cell.test.version,
        label=label_of(cell.versions()),
        signature=cell.signature,
        file=file,
        size=default_storage.size(file),
        figures={**outcome.evaluation.summary(), **outcome.facts, **origin, **MASKING, "change": change},
        **verdict._asdict(),
    )
    builds.add(build, cell.versions(), rival_id=predictor.served_id)


def _gate(bench: Bench, rival: Build | None) -> Verdict:
    """Both models type the same dev text. Test text never decides."""
    if bench.cell.dev is None:
        return Verdict(True, "Served unchecked: the corpus has no dev text yet.")
    dev, settings = bench.workspace.text(bench.cell.dev), bench.cell.settings
    new = evaluate(bench.model, dev, settings, bench.progress).savings() or 0
    if rival is None:
        return Verdict(True, "Served at once: no other model was being served.", new)
    if not is_masked(rival):
        why = f"version {rival.number} was trained before personal details were masked"
        return Verdict(True, f"Served at once: {why}.", new)
    old = evaluate(load_model(local_path(rival.file)), dev, settings, bench.progress).savings() or 0
    outcome, side = ("Served", "above") if new >= old else ("Held back", "below")
    verdict = f"{outcome}: {wording.points(new - old)} {side} version {rival.number} on dev text."
    return Verdict(new >= old, verdict, new, old)


def _renew_dashboard(follow: Follow, design: Design, sources: list[CorpusVersion]) -> None:
    """One report is renewed in place, so that its public link stays."""
    with transaction.atomic():
        follow = Follow.objects.select_for_update().get(pk=follow.pk)
        report = follow.report or Report(owner=follow.owner, title=str(follow))
        redesign(report, design, sources)
        if follow.report is None:
            change_sharing(report, add=follow.shared_with.all(), by=None)
            Follow.objects.filter(pk=follow.pk).update(report=report)
        runs.start(report)
