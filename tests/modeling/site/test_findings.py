"""A finding compares on the same text, credits the right cause, and calls a tie a tie."""

from types import SimpleNamespace

import numpy as np
import pytest

from corpora.versions.sources import resolve
from modeling.evaluation.results import Evaluation
from modeling.evaluation.simulator import evaluate
from modeling.evaluation.statistics import Estimate
from modeling.experiments.built_in import domains, partner_context, selection
from modeling.experiments.results import Results, Score
from modeling.experiments.sections import comparisons, forecasts, wording
from modeling.experiments.sections.section import Section
from modeling.models import ModelVersion
from modeling.reports.model_history import VersionGain, progress_section
from modeling.retraining import groups
from modeling.serving.names import open_model
from tests.modeling.site.texts import GARDEN, chats, store

pytestmark = pytest.mark.usefixtures("undrawn")
SETUP = SimpleNamespace(options=SimpleNamespace(seed=0, percent=1))
# What each of twenty documents costs. LUCKY beats GOOD on one more document than it loses on.
POOR, GOOD, LUCKY = [8] * 20, [5] * 20, [4] * 10 + [6] * 9 + [5]


def score(costs, **labels):
    """A document is one word of nine letters, which is less likely the more that it costs."""
    costs, every = np.array(costs), np.ones(len(costs), bool)
    measurement = SimpleNamespace(facts={"vocabulary": 1, "overlap": (0, 0), "train_words": 100})
    made = Score(labels, [], [measurement], SETUP)
    vars(made)["evaluation"] = Evaluation(
        windows=[5],
        window=5,
        signature="",
        document_count=len(costs),
        costs=np.stack([costs, costs], axis=1),
        characters=10 * every,
        is_last=~every,
        typed=every,
        counted=every,
        seen=costs < 8,
        log_probabilities=-costs / 4,
        end_log_probabilities=np.nan * costs,
        documents=np.arange(len(costs)),
        turns=1 * every,
    )
    return made


def finding(measure="savings", **models):
    results = Results([score(costs, model=name) for name, costs in models.items()], SETUP)
    return comparisons.compare(results, "model", "", measure).finding


def test_a_clear_win_is_called_one():
    assert finding(A=POOR, B=GOOD).startswith("B saves 50.0% of keystrokes, 30.0 points more than A (95%")
    assert (
        finding("perplexity", A=POOR, B=GOOD) == "“B” has the lowest perplexity, 17.8, against 100.0 for “A”."
    )


@pytest.mark.parametrize("measure", ["savings", "perplexity"])
@pytest.mark.parametrize("models", [{"B": GOOD, "C": LUCKY}, {"A": POOR, "B": GOOD, "C": LUCKY}])
def test_a_tie_for_first_place_leads_the_finding(measure, models):
    said = finding(measure, **models)
    assert said.startswith("A tie for first place: ") and "could be chance" in said
    assert "more than B" not in said and "lowest" not in said


def test_those_that_tie_may_still_beat_the_baseline():
    assert "C saves 30.5 points more than A" in finding(A=POOR, B=GOOD, C=LUCKY)


@pytest.mark.parametrize(
    ("sets", "said"),
    [
        ([(POOR, GOOD)] * 2, "B saves the most keystrokes on both test sets."),
        ([(GOOD, LUCKY)] * 2, "Every test set ends in a tie for first place."),
        (
            [(GOOD, LUCKY), (GOOD, LUCKY), (GOOD, POOR)],
            "A saves the most keystrokes on 1 of the 3 test sets; first place is tied on 2.",
        ),
        ([(GOOD, POOR), (POOR, GOOD)], "A and B each save the most keystrokes on 1 of the 2 test sets."),
    ],
)
def test_a_table_of_corpora_counts_only_clear_wins(sets, said):
    scores = [
        score(costs, corpus=n, model=name)
        for n, pair in enumerate(sets)
        for name, costs in zip("AB", pair, strict=True)
    ]
    assert comparisons.matrix(Results(scores, SETUP), "corpus", "model", "").finding == said


@pytest.mark.parametrize(("own", "tied"), [(GOOD, True), (POOR, False)])
def test_the_papers_experiments_claim_only_clear_gains(own, tied):
    def findings(section, baseline, model):
        scores = [score(own, corpus="c", training=baseline), score(LUCKY, corpus="c", training=model)]
        return next(section(Results(scores, SETUP))).finding

    assert ("clearly better" not in findings(domains.table, domains.IN, domains.TUNED)) == tied
    assert (
        "could be chance" in findings(selection.perplexities, selection.RANDOM, selection.SELECTED)
    ) == tied


@pytest.mark.parametrize(
    ("deaf", "limit"),
    [
        ([3] * 20, "does not clearly help at an error rate of 0"),
        (GOOD, "helps up to an error rate of 0.4"),
        (POOR, "helps at every rate tried"),
    ],
)
def test_the_error_rate_curve_says_how_long_the_partners_words_help(deaf, limit):
    heard = {0: [3] * 20, 0.4: [4] * 20, 0.7: LUCKY, 1: [4] * 20}
    scores = [score(costs, model="Net", error_rate=rate) for rate, costs in heard.items()]
    scores += [score(deaf, model="Net, no partner", error_rate=rate) for rate in heard]

    section = partner_context.with_limit(
        Section("", "It rises.", []), Results(scores, SETUP), "Net", "perplexity"
    )

    assert section.finding.endswith(f"partner {limit}.")


def test_a_forecast_promises_no_gain_that_may_be_none():
    def said(low):
        return forecasts._what_it_buys(
            forecasts.CostScale(100, 80, None, "$"), 0, 160, Estimate(0.5, low, 1), 50
        )

    assert "would add about 0.50 points" in said(0.1)
    assert "would make no clear difference" in said(-0.1)


class TestHistory:
    HELD_OUT = (*chats(8, first=500, split="dev"), *chats(8, first=600, split="test"))

    @pytest.fixture
    def group(self, researcher):
        first = store(documents=[*chats(3, split="train"), *self.HELD_OUT], owner=researcher)
        return groups.finish(groups.follow_corpus(first.corpus, researcher, ["kneser-ney"], []))

    def retrained(self, group):
        groups.request_training(group)
        groups.finish(group).report.refresh_from_db()
        return group.report.finding

    def test_versions_are_compared_on_the_newer_ones_test_text(self, group, researcher, client_for):
        store(documents=[*chats(30, split="train"), *self.HELD_OUT, *chats(8, GARDEN, split="test")])

        said = self.retrained(group)

        test, (first, second) = resolve("kitchen", "test").text, ModelVersion.objects.order_by("number")
        old, new = (evaluate(open_model(f"kitchen-kneser-ney@{n}"), test).savings() for n in (1, 2))
        assert VersionGain.of(second).gain == pytest.approx(new - old)
        # The test text got harder, so the versions' own figures understate the gain.
        assert second.figures["keystroke_savings"] - first.figures["keystroke_savings"] < new - old - 1
        gain = f"{wording.points(new - old)} more than version 1"
        assert f"after 54 documents. On the same test text, that is {gain}" in said
        assert said.endswith("which had 19 documents.")
        assert gain in client_for(researcher).get(group.get_absolute_url()).text

    def test_a_change_of_corpora_is_not_credited_to_documents(self, group, researcher):
        store(documents=[*chats(4, split="train"), *self.HELD_OUT])
        groups.set_other_corpora(
            group, [store("more", chats(60, first=100, split="train"), researcher).corpus]
        )

        said = self.retrained(group)

        assert "more than version 1" in said and "the other corpora that it learns from have changed" in said
        assert "documents" not in said

    def test_a_version_that_is_no_better_is_a_tie(self, group):
        store(documents=[*chats(3, split="train"), *self.HELD_OUT, *chats(2, first=700, split="test")])
        assert "that is a tie with version 1 (p = 1.00)" in self.retrained(group)

    def test_versions_that_were_never_compared_get_no_difference(self, group):
        store(documents=[*chats(30, split="train"), *self.HELD_OUT])
        self.retrained(group)
        for model_version in ModelVersion.objects.all():
            del model_version.figures["change"]
            model_version.save()

        assert progress_section(group).finding.endswith("% of keystrokes after 46 documents.")
