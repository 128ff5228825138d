"""How a new model differs from the one that was served before it, in savings and in training text."""

from typing import Any

from modeling.evaluation.results import Evaluation
from modeling.evaluation.simulator import evaluate
from modeling.experiments.running.measuring import Bench
from modeling.lm.files import load_model
from modeling.models import Build
from modeling.retraining.history import Change
from turnloom_core.foundation.files import local_path


def measure_change(bench: Bench, evaluation: Evaluation, rival: Build | None) -> dict[str, Any] | None:
    """The rival types the new model's test text, since its own figure is from another text."""
    if rival is None:
        return None
    before = evaluate(load_model(local_path(rival.file)), bench.test, bench.cell.settings, bench.progress)
    if (gain := evaluation.savings_gain(before)) is None:
        return None
    target = bench.cell.test.version.corpus_id
    others = [
        {version.pk for version in versions if version.corpus_id != target}
        for versions in (bench.cell.versions(), rival.versions.all())
    ]
    return Change(
        rival.number, rival.target.documents, others[0] != others[1], *gain.difference, gain.p_value
    )._asdict()
