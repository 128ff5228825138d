"""The first question about a corpus: what does it save alone, and what do the other corpora add?"""

from collections.abc import Iterator

from modeling.experiments.definition import ExperimentDefinition, Setup
from modeling.experiments.plan import Cell
from modeling.experiments.results import Results
from modeling.experiments.sections.breakdowns import details
from modeling.experiments.sections.comparisons import compare
from modeling.experiments.sections.section import Section


def plan(setup: Setup) -> Iterator[Cell]:
    fold = setup.target.holdout()
    yield setup.cell({"training": "In-domain model"}, "kneser-ney", [fold.train], fold)
    if others := setup.others(setup.target):
        yield setup.cell({"training": "Pooled model"}, "kneser-ney", [fold.train, *others], fold)


def sections(results: Results) -> Iterator[Section]:
    yield compare(results, "training", "Kneser-Ney 4-grams, by training text")
    yield from details(results, "training")


EXPERIMENT = ExperimentDefinition(
    title="First comparison",
    description="A Kneser-Ney model of the target corpus alone, against one trained on all the corpora.",
    plan=plan,
    sections=[sections],
    adds_other_corpora=True,
)
