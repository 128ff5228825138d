"""Runs an experiment in the caller's own process, for the command and the Python library."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpora.arrays.text_files import read_text
from corpora.versions.sources import find_version
from modeling.experiments.definition import experiment_names
from modeling.experiments.designs import Design, Plan
from modeling.experiments.experiment_files import ExperimentFile, parse_experiment_file
from modeling.experiments.external import External
from modeling.models import Measurement, Report
from modeling.reports.content import Content
from modeling.reports.downloads import write_folder
from modeling.reports.publishing import content_of
from modeling.running import runs
from modeling.running.launching import launch, with_other_corpora
from turnloom_core.foundation.console import OnProgress
from turnloom_core.foundation.errors import UserError


def start(name_or_file: str, corpora: Sequence[str], options: dict[str, Any], fresh: bool = False) -> Report:
    """`corpora` and `options` replace those of the file."""
    path, request, folder = Path(name_or_file), ExperimentFile(name_or_file, [], "", {}), Path.cwd()
    if name_or_file not in experiment_names() and (path.suffix == ".toml" or path.is_file()):
        request, folder = parse_experiment_file(read_text(path), name_or_file), path.resolve().parent
    versions = with_other_corpora(
        request.experiment, list(map(find_version, corpora or request.corpora)), None
    )
    options = request.options | options
    report = launch(
        request.experiment, versions, None, options, title=request.title, folder=folder, fresh=fresh
    )
    if (design := Design.model_validate_json(report.design)).command_only:
        # Code can read anything, so its earlier counts may be stale even if its own file is unchanged.
        cells = Plan(design, versions).cells
        of_code = [
            cell.signature for cell in cells if isinstance(cell.recipe, External) and cell.recipe.class_name
        ]
        Measurement.objects.filter(signature__in=of_code).delete()
    return report


def finish(
    report: Report, output: Path | None, progress: OnProgress | None = None, all_cores: bool = False
) -> Content:
    content = content_of(runs.finish(report, progress, all_cores=all_cores))
    assert content
    if output:
        write_folder(report, content, output)
    return content


def raise_failures(report: Report) -> None:
    if failures := runs.failures(report):
        raise UserError(f"The report lacks {len(failures)} of its models. The first was {failures[0]}")
