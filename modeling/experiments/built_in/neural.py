"""Vertanen 2017, Table 3."""

from collections.abc import Iterator

from modeling.experiments import vertanen
from modeling.experiments.definition import ExperimentDefinition, Setup
from modeling.experiments.plan import Cell
from modeling.experiments.results import Results
from modeling.experiments.sections.comparisons import compare
from modeling.experiments.sections.section import Section


def plan(setup: Setup) -> Iterator[Cell]:
    pool = range(2, len(vertanen.sources_of(setup)) + 1) or [1]
    models = {
        "4-gram alone": vertanen.on(pool, "kneser-ney"),
        **vertanen.one_sided_models(setup.options, pool),
    }
    for name, recipe in models.items():
        yield vertanen.cell(setup, {"model": name}, recipe)


def table(results: Results) -> Iterator[Section]:
    section = compare(results, "model", "Recurrent networks, a feature at a time", "perplexity")
    note = (
        "Each row marked + adds to the one above. Only the last learns from the tested corpus, unless no "
        "other was given; its dev text fits the weights. No model sees the partner's turns."
    )
    yield section.with_note(note)


EXPERIMENT = ExperimentDefinition(
    title="Recurrent networks",
    description=(
        "Trains networks on the other corpora and tests them on the target, adding a feature at a time "
        "(Vertanen 2017). Needs the neural extra."
    ),
    plan=plan,
    sections=[table],
    options=vertanen.NetworkOptions,
    trains_networks=True,
)
