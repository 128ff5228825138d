"""The arithmetic behind reports, against slow or known answers."""

import numpy as np
import pytest

from modeling.evaluation.statistics import Comparison, Estimate
from modeling.experiments.sections import wording
from modeling.experiments.sections.comparisons import _gains_finding
from modeling.experiments.sections.extrapolation import Curve
from modeling.experiments.workspace import Workspace


@pytest.mark.parametrize("law", [lambda n: 70 - 90 * n**-0.25, lambda n: 20 + 4 * np.log(n)])
def test_a_forecast_finds_a_known_law_and_widens_with_distance(law):
    sizes, random = np.round(800 * 2 ** (np.arange(-10, 1) / 2)), np.random.default_rng(0)
    characters = np.full(100, 200.0)
    savings = law(sizes)[:, None, None] + random.normal(0, 1, (len(sizes), 5, 100))

    near, far = Curve(sizes, characters * (1 - savings / 100), characters).gains(np.array([1600, 3200]))

    assert near.low < law(1600) - law(800) < near.high
    assert far.low < law(3200) - law(800) < far.high
    assert near.high - near.low < far.high - far.low < 2


@pytest.mark.parametrize(
    ("gains", "words"),
    [
        ([(2, 0.01), (5, 0.5), (-1, 0.01)], "more than B on 1 of 3 test sets, by up to 2.0 points, and"),
        ([(-1, 0.01)], "less than B on 1 of 1 test set,"),
        ([(3, 0.2), (-1, 0.9)], "No test set shows a significant difference"),
    ],
)
def test_a_finding_counts_only_significant_gains(gains, words):
    found = [Comparison(Estimate(size, None, None), p) for size, p in gains]
    assert words in _gains_finding(found, "A", "B")


def test_the_workspace_forgets_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr("modeling.experiments.workspace.MAX_BYTES", 2500)
    workspace = Workspace()
    workspace["a"], workspace["b"] = np.zeros(1000, np.uint8), [np.zeros(1000, np.uint8)]
    assert workspace.get("a") is not None

    workspace["c"] = np.zeros(1000, np.uint8)

    assert list(workspace) == ["a", "c"]


def test_a_difference_that_could_be_chance_is_called_a_tie():
    def said(p_value):
        return wording.against(Comparison(Estimate(0.3, 0.1, 0.5), p_value), "B")

    assert said(0.34) == "a tie with B (p = 0.34)"
    assert said(0.01) == "0.30 points more than B (95% interval 0.10 to 0.50)"
