"""Any recipes side by side: the experiment that a form or a TOML file composes."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from modeling.experiments.definition import ExperimentDefinition, Options, Setup
from modeling.experiments.external import RecipeOrExternal
from modeling.experiments.plan import Cell
from modeling.experiments.results import Results
from modeling.experiments.sections.breakdowns import details, mixture_weights
from modeling.experiments.sections.comparisons import compare, matrix
from modeling.experiments.sections.section import Section

Name = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^\P{Cc}+$")]


def _named(models: Any) -> Any:
    """A list of built-in recipes stands for a table in which each has its own name."""
    if isinstance(models, list | tuple) and all(isinstance(name, str) for name in models):
        return {name: name for name in models}
    return models


class RecipeOptions(Options):
    models: Annotated[
        dict[Name, RecipeOrExternal], BeforeValidator(_named), Field(min_length=1, max_length=20)
    ] = Field(("kneser-ney", "mixed-domain", "adaptive"), validate_default=True)  # type: ignore[assignment]
    train_on: Annotated[
        Literal["all", "own", "others"], Field(description="Its own is the tested corpus.")
    ] = "all"
    test_on: Annotated[Literal["first", "each"], Field(description="The first is the target.")] = "first"
    folds: Annotated[int, Field(ge=1, le=20, description="Above 1, small corpora are cross-validated.")] = 1


def plan(setup: Setup) -> Iterator[Cell]:
    options = setup.options
    for dataset in setup.datasets if options.test_on == "each" else setup.datasets[:1]:
        others = [] if options.train_on == "own" else setup.others(dataset)
        for fold in dataset.folds(options.folds, options.seed):
            train = others if options.train_on == "others" else [fold.train, *others]
            for name, recipe in options.models.items():
                yield setup.cell({"corpus": dataset.name, "model": name}, recipe, train, fold)


def overview(results: Results) -> Iterator[Section]:
    corpora = results.values("corpus")
    if len(corpora) > 1:
        yield matrix(results, "corpus", "model", "Keystroke savings by corpus and model")
    for corpus in corpora:
        yield compare(results.where(corpus=corpus), "model", f"Models tested on {corpus}")


def closer_look(results: Results) -> Iterator[Section]:
    first = results.where(corpus=results.setup.target.name)
    yield from details(first, "model")
    yield from mixture_weights(first, "model")


EXPERIMENT = ExperimentDefinition(
    title="Models compared",
    description="Recipes of your choice, trained on the corpora and tested on the target, or on each.",
    plan=plan,
    sections=[overview, closer_look],
    options=RecipeOptions,
)
