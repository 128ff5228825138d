"""Vertanen 2017, section 2.2 and Figure 1, and the same questions asked of a pretrained model."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Annotated

from pydantic import Field

from modeling.experiments import vertanen
from modeling.experiments.definition import ExperimentDefinition, Setup
from modeling.experiments.plan import Cell
from modeling.experiments.results import Measure, Results
from modeling.experiments.sections import wording
from modeling.experiments.sections.comparisons import beats, compare, curve
from modeling.experiments.sections.section import Section
from modeling.experiments.vertanen import Settings, hearing, mixed, on
from modeling.lm.recipes import Part

TWO_SIDED, ERRORS, KEYWORD = "two-sided", "recognition errors", "keyword"
PRETRAINED, PRETRAINED_ERRORS = "pretrained", "pretrained with errors"
THIS_TURN, OWN_TURNS, DIALOGUE = "This turn only", "The user's own turns", "The whole dialogue"
KEYWORD_ERROR_RATE = 0.2


class PartnerOptions(vertanen.NetworkOptions):
    error_rates: tuple[Annotated[float, Field(ge=0, le=1)], ...] = (0, 0.2, 0.4, 0.7, 1)
    pretrained: Annotated[bool, Field(description="Also measure a pretrained model, which is slow.")] = True
    pretrained_recipe: Part = Field("pretrained", validate_default=True)  # type: ignore[assignment]


def plan(setup: Setup) -> Iterator[Cell]:
    if setup.options.pretrained:
        yield from _pretrained_cells(setup)
    for labels, recipe in _papers_models(setup):
        yield vertanen.cell(setup, labels, recipe)


def _papers_models(setup: Setup) -> Iterator[tuple[Settings, Settings]]:
    dialogues, pool = _kinds_of_source(setup)
    ngrams, network = on(dialogues, {"kind": "two-sided"}), on(dialogues, vertanen.network(setup.options))
    *_, one_sided = vertanen.one_sided_models(setup.options, pool).values()
    both = mixed(*one_sided["models"], network)
    yield {"part": TWO_SIDED, "model": "Best one-sided model"}, one_sided
    for name, model in {"6-gram": ngrams, "Network": network, "Network + best": both}.items():
        # The best one-sided model has a cache of the user's own turns, which the mixture must keep.
        no_partner = hearing(model, hears="own-turns" if model is both else "this-turn")
        yield {"part": TWO_SIDED, "model": f"{name}, no partner"}, no_partner
        yield {"part": TWO_SIDED, "model": f"{name}, with partner"}, hearing(model)
        if model is not ngrams:
            yield from _with_errors(setup, ERRORS, name, model, no_partner)
    bases = {"Best one-sided": one_sided, "Network + best": hearing(both, error_rate=KEYWORD_ERROR_RATE)}
    for name, base in bases.items():
        yield {"part": KEYWORD, "model": name}, base
        for text, control in {"random text": True, "keyword": False}.items():
            adapted = {"kind": "keyword", "base": base, "control": control}
            yield {"part": KEYWORD, "model": f"{name}, {text}"}, adapted


def _kinds_of_source(setup: Setup) -> tuple[list[int], list[int]]:
    """The other corpora with two sides, and those with one. An empty list borrows from the other."""
    others = dict(enumerate(vertanen.sources_of(setup)[1:], start=2))
    dialogues = [number for number, text in others.items() if setup.load(text.whole).speakers.any()]
    pool = [number for number in others if number not in dialogues]
    return dialogues or [1], pool or dialogues or [1]


def _with_errors(
    setup: Setup, part: str, name: str, model: Settings, no_partner: Settings
) -> Iterator[tuple[Settings, Settings]]:
    for rate in dict.fromkeys(setup.options.error_rates):
        yield {"part": part, "model": name, "error_rate": rate}, hearing(model, error_rate=rate)
        yield {"part": part, "model": f"{name}, no partner", "error_rate": rate}, no_partner


def _pretrained_cells(setup: Setup) -> Iterator[Cell]:
    model, fold = setup.options.pretrained_recipe, setup.target.holdout()
    heard = {THIS_TURN: "this-turn", OWN_TURNS: "own-turns", DIALOGUE: "dialogue"}
    recipes = {name: hearing(model, hears=hears) for name, hears in heard.items()}
    yield setup.cell({"part": PRETRAINED, "model": "Kneser-Ney 4-gram"}, "kneser-ney", [fold.train], fold)
    for labels, recipe in [
        *(({"part": PRETRAINED, "model": name}, recipe) for name, recipe in recipes.items()),
        *_with_errors(setup, PRETRAINED_ERRORS, "Pretrained", model, recipes[THIS_TURN]),
    ]:
        yield setup.cell(labels, recipe, vertanen.sources_of(setup), fold)


def pretrained(results: Results) -> Iterator[Section]:
    if not results.setup.options.pretrained:
        return
    scores = results.where(part=PRETRAINED)
    section = compare(scores, "model", "What a pretrained model owes to the partner's turns")
    whole = scores.score(model=DIALOGUE)
    # Whichever does better without the partner, so that the partner's share is not overstated.
    no_partner = max(
        scores.score(model=THIS_TURN), scores.score(model=OWN_TURNS), key=lambda s: s.savings.value
    )
    gain = wording.against(whole.change_from(no_partner), "it does without the partner's turns")
    yield replace(
        section, finding=f"The pretrained model saves {whole.savings.value:.1f}% of keystrokes, {gain}."
    )
    title = "The pretrained model under recognition errors"
    section = curve(results.where(part=PRETRAINED_ERRORS), "error_rate", title, series="model")
    yield with_limit(section, results.where(part=PRETRAINED_ERRORS), "Pretrained", "savings")


def two_sided(results: Results) -> Iterator[Section]:
    section = compare(results.where(part=TWO_SIDED), "model", "Two-sided models", "perplexity")
    note = (
        "Each pair is one trained model, tested without the partner's turns and with them. Without them it "
        "takes a reply for an opening, so some of the gain comes from knowing only that the partner spoke."
    )
    yield section.with_note(note)


def errors(results: Results) -> Iterator[Section]:
    title = "Perplexity under recognition errors"
    section = curve(results.where(part=ERRORS), "error_rate", title, series="model", measure="perplexity")
    note = "Of the errors, 80% replace a word of the partner's, 10% insert one and 10% delete one."
    yield with_limit(section.with_note(note), results.where(part=ERRORS), "Network", "perplexity")


def with_limit(section: Section, results: Results, model: str, measure: Measure) -> Section:
    """The finding, with the error rate up to which the partner's words still help."""
    heard, no_partner = (
        {score.labels["error_rate"]: score for score in results.where(model=name)}
        for name in (model, f"{model}, no partner")
    )
    rates = sorted(heard.keys() & no_partner.keys())
    if not rates:
        return section
    helped = list(takewhile(lambda rate: beats(heard[rate], no_partner[rate], measure), rates))
    if not helped:
        limit = f"does not clearly help at an error rate of {rates[0]:g}"
    elif len(helped) == len(rates):
        limit = "helps at every rate tried"
    else:
        limit = f"helps up to an error rate of {helped[-1]:g}"
    return replace(section, finding=f"{section.finding[:-1]}; hearing the partner {limit}.")


def keyword(results: Results) -> Iterator[Section]:
    section = compare(results.where(part=KEYWORD), "model", "One keyword from the partner", "perplexity")
    note = (
        "The text near the rarest word of the partner's first turn adapts the model. The one-sided model "
        f"hears nothing else; the other also hears the partner, with an error rate of {KEYWORD_ERROR_RATE}."
    )
    yield section.with_note(note)


EXPERIMENT = ExperimentDefinition(
    title="The partner's words",
    description=(
        "What hearing the partner is worth on the target corpus, with recognition errors or only a keyword "
        "(Vertanen 2017). Other dialogues train the two-sided models. Needs the neural extra."
    ),
    plan=plan,
    sections=[pretrained, two_sided, errors, keyword],
    options=PartnerOptions,
    trains_networks=True,
)
