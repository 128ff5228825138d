"""Keystroke savings against the number of dialogues collected, and what more of them would buy."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from modeling.experiments.definition import ExperimentDefinition, Options, Setup
from modeling.experiments.plan import Cell
from modeling.experiments.sections import forecasts
from modeling.experiments.sections.extrapolation import MIN_SIZES, first_documents, sizes_up_to
from modeling.lm.recipes import Part
from turnloom_core.foundation.errors import UserError


class CurveOptions(Options):
    recipe: Part = Field("mixed-domain", validate_default=True, description="The kind of model.")  # type: ignore[assignment]
    budget: Annotated[float, Field(gt=0, le=1e9, description="The sum that you might spend next.")] = 200
    cost_per_dialogue: Annotated[
        float | None, Field(ge=0.0001, le=1e6, description="If empty, the study's own.")
    ] = None
    samples: Annotated[int, Field(ge=3, le=20, description="Random orders of the dialogues to average.")] = 5


def plan(setup: Setup) -> Iterator[Cell]:
    options, fold = setup.options, setup.target.holdout()
    most = setup.target.version.splits["train"]
    sizes = sizes_up_to(most)
    if len(sizes) < MIN_SIZES:
        raise UserError(f"{setup.target.name} has {most} training documents, too few for a learning curve.")
    others = setup.others(setup.target)
    lines = {"With the other corpora": others, "Alone": []} if others else {"Alone": []}
    for training, more in lines.items():
        for size in sizes:
            for sample in range(1, 1 + (options.samples if size < most else 1)):
                text = (
                    fold.train.then(first_documents, size, sample, options.seed)
                    if size < most
                    else fold.train
                )
                labels = {"training": training, "documents": size, "sample": sample}
                yield setup.cell(labels, options.recipe, [text, *more], fold)


EXPERIMENT = ExperimentDefinition(
    title="Learning curve",
    description="Savings as the target corpus grows, with its cost, and what the next dialogues would buy.",
    plan=plan,
    sections=[forecasts.learning_curves, forecasts.checks, forecasts.unknown_words],
    options=CurveOptions,
)
