"""`turnloom experiment`"""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from turnloom_core.foundation import console
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.parent_process import exit_with_parent
from turnloom_core.foundation.startup import open_site

if TYPE_CHECKING:
    from modeling.models import Report
    from modeling.reports.content import Content

output_option = click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    metavar="FOLDER",
    help="Write the report here.",
)


@click.group()
def experiment() -> None:
    """Run experiments and write their reports."""


@experiment.command("list")
@console.json_option
def list_experiments(as_json: bool) -> None:
    """The built-in experiments."""
    open_site()
    from modeling.experiments.definition import experiment_names, find_definition

    console.show({name: find_definition(name).description for name in experiment_names()}, as_json)


@experiment.command()
@click.argument("name_or_file")
@click.option(
    "--corpus", "corpora", multiple=True, metavar="NAME", help="Once for each; the first is the target."
)
@click.option(
    "--set", "settings", multiple=True, metavar="OPTION=VALUE", help="Such as window=3 or turns=[2,4,6]."
)
@click.option("--fresh", is_flag=True, help="Measure everything again, even what is cached.")
@output_option
@console.json_option
def run(
    name_or_file: str,
    corpora: tuple[str, ...],
    settings: tuple[str, ...],
    fresh: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Run a built-in experiment, or the one in a TOML file."""
    open_site()
    from modeling.running import local_runs

    report = local_runs.start(name_or_file, corpora, dict(map(_setting, settings)), fresh)
    _finish(report, output, as_json)


@experiment.command()
@click.argument("signature_or_file")
@output_option
@console.json_option
def rerun(signature_or_file: str, output: Path | None, as_json: bool) -> None:
    """Measure a report again, from its signature or from the signature.json that it was written with."""
    open_site()
    from modeling.running import launching

    signed = launching.find_design(signature_or_file)
    report = launching.rerun(signed.design, signed.title)
    _finish(report, output, as_json)
    if report.signature != signed.signature:
        console.say(
            f"The signature is now {report.signature}: a recipe, a word list or Turnloom itself has changed."
        )


@experiment.command()
@click.argument("corpus")
@click.option(
    "--recipe", "recipes", multiple=True, help="Once for each.  [default: mixed-domain, document-topic]"
)
@click.option(
    "--with",
    "others",
    multiple=True,
    metavar="NAME",
    help="Corpora to learn from too.  [default: all real ones]",
)
@console.json_option
def follow(corpus: str, recipes: tuple[str, ...], others: tuple[str, ...], as_json: bool) -> None:
    """Train and store models for a corpus. The site serves them, and trains them again as it grows."""
    open_site()
    from corpora.versions.sources import find_corpus
    from modeling.retraining import groups

    more = list(map(find_corpus, others)) or None
    group = groups.follow_corpus(find_corpus(corpus), None, recipes or groups.DEFAULT_RECIPES, more)
    if group.job and group.job.is_finished:  # It was followed before, and may have grown since.
        groups.request_training(group)
    with console.progress(str(group)) as progress:
        groups.finish(group, progress)
    names = [model.name for model in group.models.order_by("pk")]
    finding = group.report.finding if group.report else f"Waiting for text in {corpus}."
    console.show({"models": names if as_json else ", ".join(names), "finding": finding}, as_json)


@experiment.command(hidden=True)
@click.argument("report", type=int)
def take_jobs(report: int) -> None:
    """What `run` starts on each spare core."""
    exit_with_parent()
    open_site()
    from modeling.models import ReportStep
    from modeling.running import runs

    while runs.take_job(ReportStep.objects.filter(report=report, kind=ReportStep.Kind.MEASURE)):
        pass


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"--set takes OPTION=VALUE, such as window=3, and not {text!r}.")
    if name == "turns" and not value.startswith("["):  # As `evaluate --turns` takes them.
        value = f"[{value}]"
    try:
        return name.replace("-", "_"), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:  # A bare word.
        return name.replace("-", "_"), value


def _finish(report: "Report", output: Path | None, as_json: bool) -> None:
    from modeling.running import local_runs

    with console.progress(report.title) as progress:
        content = local_runs.finish(report, output, progress, all_cores=True)
    if as_json:
        console.show(_summary(report, content), as_json)
    else:
        _print(report, content)
    if output:
        console.say(f"Open {output / 'index.html'}")
    local_runs.raise_failures(report)


def _summary(report: "Report", content: "Content") -> dict[str, Any]:
    return {
        "report": report.pk,
        "title": report.title,
        "signature": report.signature,
        "label": report.label,
        "finding": report.finding,
        "findings": {section.title: section.finding for section in content.sections},
        "results": content.results.records,
        "notes": content.notes,
    }


def _print(report: "Report", content: "Content") -> None:
    """The first table, and every finding."""
    from turnloom_core.foundation.templatetags.display import figure

    click.echo(f"{report.title}{f' (uses {report.label} text)' if report.label else ''}\n")
    first = [*content.sections, content.results][0]
    rows = [first.headings, *([str(figure(cell)) for cell in row] for row in first.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, first.numeric, strict=True)
        click.echo(
            "  ".join(cell.rjust(width) if right else cell.ljust(width) for cell, width, right in cells)
        )
    findings = [f"{section.title}: {section.finding}" for section in content.sections]
    click.echo("\n".join(["", *findings, *content.notes, f"Signature: {report.signature}"]))
