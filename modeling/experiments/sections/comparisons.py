"""Sections that set scores side by side. Each leaves out the scores that are missing."""

from collections import Counter
from typing import Any

from django.forms.utils import pretty_name

from modeling.evaluation.statistics import Comparison, Estimate
from modeling.experiments.results import Measure, MissingScore, Results, Score
from modeling.experiments.sections import charts, wording
from modeling.experiments.sections.section import Section

TITLES = {"savings": "Keystroke savings (%)", "perplexity": "Perplexity", "oov": "Unknown words (%)"}
INTERVALS = "Lines are 95% intervals, from resampling whole test documents."
READING = "A ceiling is what offering every word at once would save. Gains are over the first row, paired."
INCOMPARABLE = "These models have different vocabularies, so their perplexities cannot be compared."


def compare(results: Results, by: str, title: str, measure: Measure = "savings") -> Section:
    """A score for each value of the label `by`, with its interval and a paired test against the first."""
    scores = results.by(by)
    baseline, *_ = scores.values()
    rows = []
    for name, score in scores.items():
        gain = wording.gain_columns(None if score is baseline else score.change_from(baseline))
        savings = {"Savings %": score.savings.value, "95% interval": wording.interval(score.savings)}
        figures = savings | (gain if len(scores) > 1 else {}) | _limits(score)
        rows.append({pretty_name(by): name, **figures})
    estimates = {name: found for name, score in scores.items() if (found := score.estimate(measure))}
    if not estimates:
        raise MissingScore(measure)
    points = [{"name": name, **found._asdict()} for name, found in estimates.items()]
    comparable = len({score.vocabularies for score in scores.values() if score.evaluation.perplexity}) <= 1
    if measure == "savings":
        finding = _savings_finding(scores)
        for point in points:
            evaluation = scores[point["name"]].evaluation
            point |= {"ceiling": evaluation.known_ceiling, "ceiling_all": evaluation.ceiling}
    else:
        finding = _perplexity_finding(scores, estimates) if comparable else INCOMPARABLE
    note = f"{INTERVALS} {READING} {'' if comparable else INCOMPARABLE}"
    return Section(title, finding, rows, charts.intervals(points, TITLES[measure]), note.strip())


def matrix(results: Results, rows: str, columns: str, title: str) -> Section:
    """Keystroke savings for each pair of values of two labels, as a heat map."""
    table, points, winners = [], [], Counter[str]()
    for row in results.values(rows):
        scores = results.where(**{rows: row}).by(columns)
        savings = {name: score.savings.value for name, score in scores.items()}
        (winner, *_), ties = _rank(scores)
        best = savings[winner]
        winners.update([] if ties else [winner])
        table.append({pretty_name(rows): row, **savings})
        points += [{"row": row, "column": name, "value": v, "shade": best - v} for name, v in savings.items()]
    if not table:
        raise MissingScore(title)
    finding = _winners_finding(winners, len(table))
    note = "Each figure is the percentage of keystrokes saved. The darkest of a row is its best."
    return Section(title, finding, table, charts.heat_map(points, "Points below the row's best"), note)


def gains(results: Results, rows: str, by: str, model: str, baseline: str, title: str) -> Section:
    """For each value of the label `rows`, what `model` gains over `baseline` (values of the label `by`)."""
    table, found = [], {}
    for row in results.values(rows):
        scores = {score.labels.get(by): score for score in results.where(**{rows: row})}
        if model in scores and baseline in scores:
            found[str(row)] = scores[model].change_from(scores[baseline])
            both = {name: scores[name].savings.value for name in (baseline, model)}
            table.append({pretty_name(rows): row, **both, **wording.gain_columns(found[str(row)])})
    if not table:
        raise MissingScore(title)
    finding = _gains_finding(list(found.values()), model, baseline)
    points = [{"name": name, **gain.difference._asdict()} for name, gain in found.items()]
    chart = charts.intervals(points, "Gain in points of savings", zero=True)
    return Section(title, finding, table, chart, INTERVALS)


def curve(results: Results, x: str, title: str, *, series: str, measure: Measure = "savings") -> Section:
    """A measure against the numeric label `x`, with a line for each value of the label `series`."""
    points, table = [], dict[Any, dict[str, Any]]()
    for score in results:
        if x in score.labels and (found := score.estimate(measure)):
            at, name = score.labels[x], str(score.labels[series])
            band = {} if found.low is None else {"low": found.low, "high": found.high}
            points.append({"x": at, "y": found.value, "series": name, **band})
            table.setdefault(at, {pretty_name(x): at})[name] = found.value
    if not points:
        raise MissingScore(title)
    line = sorted((point for point in points if point["series"] == points[0]["series"]), key=lambda p: p["x"])
    subject, unit = ("keystroke savings go", "%") if measure == "savings" else ("perplexity goes", "")
    finding = (
        f"From {x.replace('_', ' ')} {line[0]['x']:,} to {line[-1]['x']:,}, {subject} from "
        f"{line[0]['y']:.1f}{unit} to {line[-1]['y']:.1f}{unit} for {line[0]['series']}."
    )
    chart = charts.lines(points, pretty_name(x), TITLES[measure])
    note = "Bands are 95% intervals, from resampling whole test documents."
    return Section(title, finding, [table[at] for at in sorted(table)], chart, note)


def all_results(results: Results) -> Section:
    labels = list(dict.fromkeys(label for score in results for label in score.labels))
    rows = [
        {
            **{label: score.labels.get(label) for label in labels},
            "keystroke_savings": score.savings.value,
            "low": score.savings.low,
            "high": score.savings.high,
            "characters": int(score.evaluation.characters[score.evaluation.counted].sum()),
            "keystrokes": int(score.evaluation.keystrokes()[score.evaluation.counted].sum()),
            "perplexity": score.evaluation.perplexity,
            "oov_percent": score.oov_percent,
            "known_ceiling": score.evaluation.known_ceiling,
            "ceiling": score.evaluation.ceiling,
            "overlap_percent": score.overlap_percent,
            "train_words": score.facts["train_words"],
            "folds": len(score.cells),
            "signature": score.signature,
        }
        for score in results
    ]
    # No winner is named, since these may be on different test texts.
    savings = sorted(score.savings.value for score in results)
    span = " to ".join(dict.fromkeys(f"{value:.1f}%" for value in (savings[0], savings[-1])))
    finding = f"Keystroke savings are {span}."
    note = "Overlap is the share of test utterances of five words or more that occur in the training text."
    return Section("All results", finding, rows, note=note)


def beats(score: Score, other: Score, measure: Measure = "savings") -> bool:
    test = score.change_from(other, measure)
    return not wording.is_tie(test) and (test.difference.value > 0) == (measure == "savings")


def _rank(scores: dict[str, Score], measure: Measure = "savings") -> tuple[list[str], dict[str, Comparison]]:
    """The names that have this measure, best first, and those that a paired test ties with the best."""
    values = {name: found.value for name, score in scores.items() if (found := score.estimate(measure))}
    best, *rest = names = sorted(values, key=values.__getitem__, reverse=measure == "savings")
    tests = {name: scores[best].change_from(scores[name], measure) for name in rest}
    return names, {name: test for name, test in tests.items() if wording.is_tie(test)}


def _savings_finding(scores: dict[str, Score]) -> str:
    (best, *rest), ties = _rank(scores)
    finding, first = f"{best} saves {scores[best].savings.value:.1f}% of keystrokes", next(iter(scores))
    if not rest:
        return f"{finding}."
    rival = rest[0] if first == best else first
    gain = wording.against(scores[best].change_from(scores[rival]), rival)
    if not ties:
        return f"{finding}, {gain}."
    closest, test = next(iter(ties.items()))
    finding += f" and {closest} {scores[closest].savings.value:.1f}%, {wording.chance(test)}."
    return f"{_tie(1 + len(ties))}: {finding}" + ("" if first in (best, *ties) else f" {best} saves {gain}.")


def _tie(count: int) -> str:
    return "A tie for first place" if count == 2 else f"A tie of {count} for first place"


def _winners_finding(winners: Counter[str], sets: int) -> str:
    """`winners` counts the test sets that each won clearly."""
    if not winners:
        return f"{'Every' if sets > 1 else 'The'} test set ends in a tie for first place."
    wins, ties = max(winners.values()), sets - winners.total()
    leaders = [name for name, count in winners.items() if count == wins]
    where = f"{wins} of the {sets}" if wins < sets else {1: "the", 2: "both"}.get(wins, f"all {wins}")
    return (
        f"{wording.listed(leaders)} {'each save' if leaders[1:] else 'saves'} the most keystrokes on {where} "
        f"test {'sets' if sets > 1 else 'set'}{f'; first place is tied on {ties}' if ties else ''}."
    )


def _gains_finding(gains: list[Comparison], model: str, baseline: str) -> str:
    sure = [gain.difference.value for gain in gains if not wording.is_tie(gain)]
    better, worse = [size for size in sure if size > 0], [size for size in sure if size < 0]
    sets = f"of {len(gains)} test set{'s' if len(gains) > 1 else ''}"
    if better:
        less = f", and significantly less on {len(worse)}" if worse else ""
        return (
            f"{model} saves significantly more than {baseline} on {len(better)} {sets}, "
            f"by up to {wording.points(max(better))}{less}."
        )
    if worse:
        return f"{model} saves significantly less than {baseline} on {len(worse)} {sets}, and more on none."
    return f"No test set shows a significant difference between {model} and {baseline}."


def _perplexity_finding(scores: dict[str, Score], estimates: dict[str, Estimate]) -> str:
    (best, *_), ties = _rank(scores, "perplexity")
    shown = {name: f"{found.value:.1f}" for name, found in estimates.items()}
    first = next(iter(estimates))
    rival = "" if first in (best, *ties) else f", against {shown[first]} for “{first}”"
    if not ties:
        return f"“{best}” has the lowest perplexity, {shown[best]}{rival}."
    closest, test = next(iter(ties.items()))
    return (
        f"{_tie(1 + len(ties))}: the perplexity is {shown[best]} for “{best}” "
        f"and {shown[closest]} for “{closest}”, {wording.chance(test)}{rival}."
    )


def _limits(score: Score) -> dict[str, Any]:
    return {
        "Perplexity": score.evaluation.perplexity,
        "Unknown %": score.oov_percent,
        "Ceiling, known words": score.evaluation.known_ceiling,
        "Ceiling, all words": score.evaluation.ceiling,
        "Overlap %": score.overlap_percent,
    }
