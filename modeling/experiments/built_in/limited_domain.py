"""Rudnicky 1995, Tables 1 to 5 and Figure 1: what 10,000 words of a topic add to a base model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from corpora.tokens import TokenText
from modeling.evaluation import speech
from modeling.evaluation.results import savings_from
from modeling.evaluation.statistics import Totals, compare, estimate
from modeling.experiments.definition import ExperimentDefinition, Options, Setup
from modeling.experiments.measuring import CellRunner, Outcome
from modeling.experiments.plan import Cell, DeferredCall, TextSpec
from modeling.experiments.results import MissingScore, Results, Score
from modeling.experiments.sections import charts, wording
from modeling.experiments.sections.section import Section
from modeling.lm.held_out import sample_of
from modeling.lm.ngram.recipes import by_frequency
from modeling.lm.selection import first_words
from turnloom_core.foundation.errors import UserError

BASE, LARGER = "Base", "Larger vocabulary"
KEPT = {"Full": "all", "Filtered": "new-words", "1-grams": "unigrams"}
# The paper's rows: which n-grams of the sample, their bigram and trigram cut-offs, and the base's weight.
MERGED = [
    *(("Full", (0, 0), weight) for weight in (0.5, 0.95, 0.995)),
    ("Full", (1, 2), 0.95),
    *(("Filtered", cutoffs, weight) for cutoffs in ((0, 0), (1, 2)) for weight in (0.5, 0.95)),
    *(("1-grams", (0, 0), weight) for weight in (0.5, 0.95)),
]
WHOLE = "the whole corpus"


class LimitedDomainOptions(Options):
    topics: Annotated[int, Field(ge=1, le=20, description="How many, the largest first.")] = 2
    sample_words: Annotated[int, Field(ge=1, description="Of each topic.")] = 10_000
    base_vocabulary: Annotated[int, Field(ge=1)] = 20_000
    larger_vocabulary: Annotated[int, Field(ge=1)] = 59_000
    spoken_words: Annotated[int, Field(ge=0, description="Of each topic, synthesised and decoded.")] = 500


def of_topic(text: TokenText, topic: str, inside: bool = True) -> TokenText:
    return text.take_documents(np.array([(own or WHOLE) == topic for own in text.topics], bool) == inside)


def topics_of(setup: Setup) -> dict[str, str]:
    """The topics tested, by the names that figures carry.

    A topic's own label is corpus text, and may be a person's name, so only `topic_labels` shows it.
    """
    target = setup.target
    trained = {topic or WHOLE for topic in setup.load(target.train).topics}
    tested = Counter(
        topic or WHOLE for topic in setup.load(target.test).topics if (topic or WHOLE) in trained
    )
    if not tested or not (setup.others(target) or len(trained) > 1):
        raise UserError(
            f"{target.name} needs a topic with both training and test documents, and the base model needs "
            "other text: further topics, or further corpora."
        )
    largest = enumerate(tested.most_common(setup.options.topics), start=1)
    return {WHOLE if topic == WHOLE else f"Topic {number}": topic for number, (topic, _) in largest}


def texts_of(setup: Setup) -> Iterator[tuple[str, TextSpec, list[TextSpec], TextSpec]]:
    """Each topic's name with its sample, the base model's texts and its test text."""
    target, options = setup.target, setup.options
    for name, topic in topics_of(setup).items():
        sample = target.train.then(of_topic, topic).then(sample_of, options.sample_words, options.seed)
        base = setup.others(target) or [target.train.then(of_topic, topic, False)]
        yield name, sample, base, target.test.then(of_topic, topic)


def plan(setup: Setup) -> Iterator[Cell]:
    options = setup.options
    base = {"extends": "katz", "cutoffs": [1, 3], "top_words": options.base_vocabulary}
    recipes: dict[str, dict[str, Any]] = {BASE: base}
    for kept, cutoffs, weight in MERGED:
        name = f"{kept}, {weight}" if kept == "1-grams" else f"{kept} {cutoffs[0]}-{cutoffs[1]}, {weight}"
        own = {"extends": "katz", "cutoffs": cutoffs}
        recipes[name] = {
            "kind": "limited-domain",
            "base": base,
            "sample": own,
            "keep": KEPT[kept],
            "base_weight": weight,
        }
    recipes[LARGER] = base | {"top_words": options.larger_vocabulary}
    speaks = options.spoken_words and not _why_no_speech()
    measure = DeferredCall(type_and_decode, (options.spoken_words,)) if speaks else None
    for topic, sample, others, test in texts_of(setup):
        for name, recipe in recipes.items():
            train = others if name in (BASE, LARGER) else [sample, *others]
            labels, fold = {"topic": topic, "model": name}, setup.target.holdout()
            yield setup.cell(labels, recipe, train, fold, test=test, measure=measure)


def _why_no_speech() -> str:
    try:
        speech.check_recogniser()
        speech.check_synthesiser()
    except UserError as error:
        return str(error)
    return ""


def type_and_decode(runner: CellRunner, words: int) -> Outcome:
    text, seed = runner.test, runner.cell.seed
    key = ("recordings", text.fingerprint, words, seed)
    recordings = runner.training.cached(key, lambda: speech.synthesise(_to_be_spoken(text, words, seed)))
    decoding = speech.decode(runner.model.as_ngram(), recordings, runner.progress, quick=True)
    return runner.outcome(runner.model, errors=decoding.errors, lengths=decoding.lengths)


def _to_be_spoken(text: TokenText, words: int, seed: int) -> list[list[str]]:
    """Random utterances, preferring short ones without figures, which are read out as other words."""
    odd = np.array([not (word.isascii() and word.replace("'", "").isalpha()) for word in text.vocabulary])
    unfit = np.logical_or.reduceat(odd[text.ids], text.utterance_starts[:-1]) | (
        np.diff(text.utterance_starts) > 40
    )
    order = np.lexsort((np.random.default_rng(seed).random(len(unfit)), unfit))
    return list(text.keep_utterances(first_words(text, order, words)).utterances())


def _joined(totals: Sequence[Totals]) -> Totals:
    first, second = zip(*totals, strict=True)
    return np.concatenate(first), np.concatenate(second)


def _error_totals(score: Score) -> Totals:
    return np.array(score.facts["errors"]), np.array(score.facts["lengths"])


def _table(results: Results, title: str, spoken: bool, note: str) -> Section:
    """The paper's layout: each topic, all together, and the gain over the base model."""
    measure = speech.error_rate_from if spoken else savings_from
    totals_of = _error_totals if spoken else lambda score: score.evaluation.savings_totals()
    topics, seed = results.values("topic"), results.setup.options.seed
    baseline = _joined([totals_of(results.score(topic=topic, model=BASE)) for topic in topics])
    rows: list[dict[str, Any]] = []
    points, tests = [], {}
    for name in results.values("model"):
        totals = [totals_of(results.score(topic=topic, model=name)) for topic in topics]
        pair = (baseline, _joined(totals)) if spoken else (_joined(totals), baseline)
        overall, gain = estimate(_joined(totals), measure, seed), compare(*pair, measure, seed)
        if not (overall and gain):
            raise MissingScore(title)
        tests[name] = gain
        by_topic = {
            topic: float(measure(own[0].sum(), own[1].sum()))
            for topic, own in zip(topics, totals, strict=True)
        }
        figures = {"All": overall.value, "95% interval": wording.interval(overall)}
        gained = wording.gain_columns(None if name == BASE else gain)
        rows.append({"Model": name, **by_topic, **figures, **gained})
        points += [] if name == BASE else [{"name": name, **gain.difference._asdict()}]
    if not points:
        raise MissingScore(title)
    best = max(
        (row for row in rows[1:] if row["Model"] != LARGER), key=lambda row: row["Gain"], default=rows[-1]
    )
    what, test = title.lower().removesuffix(" (%)"), tests[best["Model"]]
    change = f"from {rows[0]['All']:.1f}% to {best['All']:.1f}%"
    opening = "No clear gain: the" if wording.is_tie(test) or test.difference.value < 0 else "The"
    finding = f"{opening} best use of the sample ({best['Model']}) takes {what} {change}"
    finding += f" (p {'' if '<' in best['p'] else '= '}{best['p']})."
    names = (
        "A model is named by the sample's n-grams that it takes, their cut-offs and the base model's weight."
    )
    chart = charts.intervals(points, "Gain over the base model, in points", zero=True)
    return Section(title, finding, rows, chart, f"{names} {note}".strip())


def word_errors(results: Results) -> Iterator[Section]:
    if all("errors" in score.facts for score in results):
        words = sum(sum(score.facts["lengths"]) for score in results.where(model=BASE))
        note = (
            f"PocketSphinx on {words:,} words of synthetic speech (flite, voice rms), not of people's. "
            "Intervals resample utterances."
        )
        yield _table(results, "Word error rate on synthetic speech (%)", True, note)


def savings(results: Results) -> Iterator[Section]:
    why = _why_no_speech() if results.setup.options.spoken_words else ""
    yield _table(results, "Keystroke savings (%)", False, why and f"Word error rate was not measured. {why}")


def ngrams_added(results: Results) -> Iterator[Section]:
    rows = [
        {
            "Model": score.labels["model"].removesuffix(", 0.95"),
            "Topic": score.labels["topic"],
            **{f"{n}-grams": added for n, added in enumerate(score.facts["model"]["ngrams_added"], start=1)},
            "Unknown %": score.oov_percent,
            "Unknown % in base": results.score(topic=score.labels["topic"], model=BASE).oov_percent,
        }
        for score in results
        if str(score.labels["model"]).endswith(", 0.95")
    ]
    if not rows:
        raise MissingScore("merged models")
    finding = (
        f"The sample of {rows[0]['Topic']} adds {rows[0]['1-grams']:,} words, and takes unknown words from "
        f"{rows[0]['Unknown % in base']:.1f}% to {rows[0]['Unknown %']:.1f}% of its test text."
    )
    yield Section(
        "N-grams added", finding, rows, note="Filtered models also list the shorter forms of what they add."
    )


def oov_curves(results: Results) -> Iterator[Section]:
    setup, table, points = results.setup, dict[int, dict[str, Any]](), []
    for topic, sample, others, test_text in texts_of(setup):
        ranks = {word: rank for rank, word in enumerate(by_frequency([setup.load(text) for text in others]))}
        test, sampled = setup.load(test_text), set(setup.load(sample).vocabulary)
        places = np.array([ranks.get(word, np.inf) for word in test.vocabulary])
        unsampled = np.array([word not in sampled for word in test.vocabulary])
        shares = test.frequencies() / test.word_count
        for size in sorted({min(thousands * 1000, len(ranks)) for thousands in (1, 2, *range(5, 61, 5))}):
            for series, unknown in (
                (topic, places >= size),
                (f"{topic}, with the sample", (places >= size) & unsampled),
            ):
                points.append({"x": size, "y": 100 * float(shares[unknown].sum()), "series": series})
                table.setdefault(size, {"Base vocabulary": size})[series] = points[-1]["y"]
    without, helped = points[-2:]
    finding = (
        f"With {without['x']:,} base words, {without['y']:.1f}% of the test words of {without['series']} are "
        f"unknown, and {helped['y']:.1f}% once the sample's words are added."
    )
    chart = charts.lines(points, "Words in the base vocabulary", "Unknown words (%)")
    yield Section("Unknown words by vocabulary size", finding, [table[size] for size in sorted(table)], chart)


def topic_labels(results: Results) -> Iterator[Section]:
    labels = {name: topic for name, topic in topics_of(results.setup).items() if name != WHOLE}
    if labels:
        finding = "; ".join(f"{name} is “{topic}”" for name, topic in labels.items()) + "."
        rows = [{"Topic": name, "Label": topic} for name, topic in labels.items()]
        yield Section("The topics", finding, rows, quotes=results.setup.target.version)


EXPERIMENT = ExperimentDefinition(
    title="Limited domain data",
    description="Merges a little of one topic of the target into a model of other text (Rudnicky 1995).",
    plan=plan,
    sections=[word_errors, savings, topic_labels, ngrams_added, oov_curves],
    options=LimitedDomainOptions,
    adds_other_corpora=True,
)
