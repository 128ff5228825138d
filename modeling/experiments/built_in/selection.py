"""Vertanen 2017, Table 2: dialogues against a large pool of text, taken at random or selected."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from corpora.tokens import TokenText
from modeling.experiments.definition import ExperimentDefinition, Options, Setup
from modeling.experiments.plan import Cell, TextSpec
from modeling.experiments.results import Results
from modeling.experiments.sections import charts, wording
from modeling.experiments.sections.comparisons import INTERVALS, compare
from modeling.experiments.sections.section import Section
from modeling.experiments.vertanen import shared_vocabulary
from modeling.lm.held_out import sample_of
from modeling.lm.selection import first_words, select
from turnloom_core.foundation.errors import UserError

RANDOM, SELECTED = "Pool, large random part", "Pool, selected with all the dialogues"


class SelectionOptions(Options):
    turns: Annotated[tuple[PositiveInt, ...], Field(description="The user's turns.")] = (2, 4, 6)
    percent: Annotated[float, Field(gt=0, le=100, description="Of each other corpus, to select.")] = 20


def at_random(text: TokenText, words: int, seed: int) -> TokenText:
    shuffled = np.random.default_rng(seed).permutation(text.utterance_count)
    return text.keep_utterances(first_words(text, shuffled, words))


def plan(setup: Setup) -> Iterator[Cell]:
    target, pool, seed = setup.target.train, setup.others(setup.target), setup.options.seed
    if not pool:
        raise UserError("Selection needs a further corpus with training text, to select from.")
    total = sum(text.words for text in pool)
    large = round(total * setup.options.percent / 100)

    def part(words: int, like: TextSpec | None = None) -> Sequence[TextSpec]:
        """Each corpus gives its share, as a random sample would."""
        sizes = [(text, words * text.words // total) for text in pool]
        return [
            text.then(select, like, size, seed) if like else text.then(at_random, size, seed)
            for text, size in sizes
        ]

    trainings = {
        "Pool, small random part": part(target.words),
        "Dialogues": [target],
        RANDOM: part(large),
        "Pool, selected with 25% of the dialogues": part(
            large, target.then(sample_of, target.words // 4 + 1, seed)
        ),
        SELECTED: part(large, target),
        "Pool, all of it": pool,
    }
    vocabulary = shared_vocabulary(setup, pool)
    for name, train in trainings.items():
        yield setup.cell(
            {"training": name}, "kneser-ney", train, setup.target.holdout(), vocabulary=vocabulary
        )


def perplexities(results: Results) -> Iterator[Section]:
    scores, rows, points = results.by("training"), [], []
    baseline, best = results.score(training=RANDOM), results.score(training=SELECTED)
    for name, score in scores.items():
        found, change = score.estimate("perplexity"), score.change_from(baseline, "perplexity")
        if found:
            tested = {"Change": change.difference.value, "p": wording.p_value(change)}
            figures = {"Perplexity": found.value, "95% interval": wording.interval(found, 1)}
            row = {
                "Training data": name,
                "Words": score.facts["train_words"],
                **figures,
                "Unknown %": score.oov_percent,
            }
            rows.append(row | (dict.fromkeys(tested) if score is baseline else tested))
            points.append({"name": name, **found._asdict()})
    finding = (
        f"Selecting {best.facts['train_words']:,} words gives perplexity {best.evaluation.perplexity:.0f}, "
        f"against {baseline.evaluation.perplexity:.0f} for as many taken at random"
    )
    test = best.change_from(baseline, "perplexity")
    finding += f", {wording.chance(test)}." if wording.is_tie(test) else "."
    note = (
        "Kneser-Ney 4-grams over one vocabulary. The small part has as many words as the dialogues, and the "
        f"large one {results.setup.options.percent:g}% of the pool; changes are from that. {INTERVALS}"
    )
    yield Section("Perplexity by training data", finding, rows, charts.intervals(points, "Perplexity"), note)


def savings(results: Results) -> Iterator[Section]:
    yield compare(results, "training", "Keystroke savings by training data")


EXPERIMENT = ExperimentDefinition(
    title="Data selection",
    description="Selects from the other corpora the text that is most like the target (Vertanen 2017).",
    plan=plan,
    sections=[perplexities, savings],
    options=SelectionOptions,
    min_corpora=2,
    adds_other_corpora=True,
)
