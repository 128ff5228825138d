"""Which score is best. One wins only if a paired test sets it apart from each of the others."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from modeling.evaluation.statistics import Comparison, Estimate
from modeling.experiments.results import MissingScore, Score
from modeling.experiments.sections import wording

Measure = Literal["savings", "perplexity"]


class Ranking(NamedTuple):
    names: list[str]  # Best first.
    ties: dict[str, Comparison]  # Those that the best is not clearly better than.


def rank(scores: Mapping[str, Score], measure: Measure = "savings") -> Ranking:
    """Of scores on one test text. Those without this measure are left out."""
    values = {name: found.value for name, score in scores.items() if (found := estimate_of(score, measure))}
    best, *rest = names = sorted(values, key=values.__getitem__, reverse=measure == "savings")
    tests = {name: difference(scores[best], scores[name], measure) for name in rest}
    return Ranking(names, {name: test for name, test in tests.items() if wording.is_tie(test)})


def beats(score: Score, other: Score, measure: Measure = "savings") -> bool:
    test = difference(score, other, measure)
    return not wording.is_tie(test) and (test.difference.value > 0) == (measure == "savings")


def estimate_of(score: Score, measure: Measure) -> Estimate | None:
    return score.savings if measure == "savings" else score.perplexity


def difference(score: Score, other: Score, measure: Measure) -> Comparison:
    found = score.gain_over(other) if measure == "savings" else score.perplexity_change(other)
    if found is None:
        raise MissingScore(measure)
    return found
