"""The sections of a learning curve: what was measured, what more would buy, and how far to trust that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from modeling.evaluation.results import savings_from
from modeling.evaluation.statistics import Estimate, estimate
from modeling.experiments.results import MissingScore, Results
from modeling.experiments.sections import charts, wording
from modeling.experiments.sections.comparisons import TITLES
from modeling.experiments.sections.extrapolation import MIN_SIZES, Curve
from modeling.experiments.sections.section import Section

# Beyond this many times the present size, a forecast would be a guess.
FURTHEST = 4
SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€", "": "$"}


@dataclass(frozen=True)
class CostScale:
    """Converts training documents to collected dialogues and their cost, since dev and test cost too."""

    collected: int
    trained: int
    price: float | None  # Of one dialogue, with fees.
    symbol: str

    @classmethod
    def of(cls, results: Results) -> "CostScale":
        version = results.setup.target.version
        facts = version.facts
        price = results.setup.options.cost_per_dialogue or float(facts.cost or 0) / version.documents
        symbol = SYMBOLS.get(facts.currency, f"{facts.currency} ")
        return cls(version.documents, version.splits["train"], price or None, symbol)

    def dialogues(self, size: float) -> int:
        return round(size * self.collected / self.trained)

    def money(self, amount: float) -> str:
        return f"{self.symbol}{amount:,.{0 if amount >= 10 else 2}f}"

    def row(self, size: float) -> dict[str, Any]:
        cost = {f"Cost ({self.symbol.strip()})": self.price * self.dialogues(size)} if self.price else {}
        return {"Dialogues": self.dialogues(size), **cost}


def learning_curves(results: Results) -> Iterator[Section]:
    for training in results.values("training"):
        yield _learning_curve(results.where(training=training), training)


def checks(results: Results) -> Iterator[Section]:
    """Forecasts from the first half of the dialogues, and compares that with the measured result."""
    rows, points = [], []
    for training in results.values("training"):
        whole = _curve(results.where(training=training))
        half = whole.up_to(whole.sizes[-1] / 2 + 1)
        if len(half.sizes) >= MIN_SIZES:
            (gain,) = half.gains(whole.sizes[-1:], results.setup.options.seed)
            start, measured = float(half.savings[-1]), float(whole.savings[-1])
            forecast = _raised(gain, start)
            held = "yes" if forecast.low <= measured <= forecast.high else "no"  # type: ignore[operator]
            figures = {
                "At half": start,
                "Forecast": forecast.value,
                "95% interval": wording.interval(forecast),
            }
            rows.append({"Training": training, **figures, "Measured": measured, "Inside": held})
            points += [
                {"name": f"{training}: forecast", **forecast._asdict()},
                {"name": f"{training}: measured", "value": measured},
            ]
    if rows:
        first, side = rows[0], "inside" if rows[0]["Inside"] == "yes" else "outside"
        finding = (
            f"From half the dialogues, the method forecast {first['Forecast']:.2f}% for all of them; "
            f"the measured {first['Measured']:.2f}% is {side} its interval."
        )
        chart = charts.intervals(points, TITLES["savings"], decimals=2)
        yield Section("Can the forecast be trusted?", finding, rows, chart)


def unknown_words(results: Results) -> Iterator[Section]:
    scale, rows, points = CostScale.of(results), dict[int, dict[str, Any]](), []
    for training in results.values("training"):
        line = results.where(training=training)
        for size in line.values("documents"):
            share = float(np.mean([score.oov_percent or 0 for score in line.where(documents=size)]))
            rows.setdefault(size, scale.row(size))[training] = share
            points.append({"x": scale.dialogues(size), "y": share, "series": training})
    first, last = points[-len(rows)], points[-1]
    finding = (
        f"With this corpus alone, unknown words go from {first['y']:.1f}% of the test text at {first['x']:,} "
        f"dialogues to {last['y']:.1f}% at {last['x']:,}."
    )
    chart = charts.lines(points, "Dialogues collected", TITLES["oov"], log_x=True)
    yield Section("Unknown words", finding, list(rows.values()), chart)


def _learning_curve(results: Results, training: str) -> Section:
    curve, scale, options = _curve(results), CostScale.of(results), results.setup.options
    more = options.budget / scale.price if scale.price else scale.collected
    asked = scale.trained * min(1 + more / scale.collected, FURTHEST)
    ahead = np.union1d(scale.trained * np.array([1.5, 2, 3, FURTHEST]), [asked])
    gains, now = curve.gains(ahead, options.seed), float(curve.savings[-1])
    measured = [
        estimate((keystrokes.mean(axis=0), curve.characters), savings_from, options.seed)
        for keystrokes in curve.keystrokes
    ]
    figures = [(size, found, "Measured") for size, found in zip(curve.sizes, measured, strict=True) if found]
    forecast = [(size, _raised(gain, now), "Forecast") for size, gain in zip(ahead, gains, strict=True)]
    rows = [
        {**scale.row(size), "Savings %": found.value, "95% interval": wording.interval(found), "Kind": kind}
        for size, found, kind in figures + forecast
    ]
    today = (curve.sizes[-1], Estimate(now, now, now), "Forecast")  # Where the forecast's line starts.
    points = [
        {"x": scale.dialogues(size), "y": found.value, "low": found.low, "high": found.high, "series": kind}
        for size, found, kind in [*figures, today, *forecast]
    ]
    finding = _what_it_buys(scale, options.budget, asked, gains[int(np.searchsorted(ahead, asked))], now)
    note = (
        f"Each point is the mean of {options.samples} random samples of the training split. The measured "
        "band is the doubt that comes from the test text. The forecast's band is the doubt about the gain "
        f"on this test text, if new dialogues are like the old. It stops at {FURTHEST} times today's size."
    )
    if not scale.price:
        note += " This corpus has no recorded cost. To price the forecast, run it with a cost per dialogue."
    chart = charts.with_costs(
        charts.lines(points, "Dialogues collected", TITLES["savings"], log_x=True, dashed="Forecast"),
        scale.price,
        scale.symbol,
    )
    title = "Learning curve" + (f", {training.lower()}" if len(results.setup.datasets) > 1 else "")
    return Section(title, finding, rows, chart, note)


def _what_it_buys(scale: CostScale, budget: float, size: float, gain: Estimate, now: float) -> str:
    more = scale.dialogues(size) - scale.collected
    change = f"would {'add about' if gain.value >= 0 else 'take about'} {wording.points(gain.value)}"
    change += f" {'to' if gain.value >= 0 else 'from'} today's {now:.1f}%"
    if gain.low is not None and gain.high is not None and gain.low <= 0 <= gain.high:
        change = f"would make no clear difference to today's {now:.1f}%"
    outcome = f"{change} (95% interval {wording.interval(gain, 1 if abs(gain.value) >= 0.95 else 2)})"
    if not scale.price:
        return f"Another {more:,} dialogues {outcome}."
    spent = min(budget, (FURTHEST - 1) * scale.collected * scale.price)
    limit = "; no forecast is made further ahead" if spent < budget else ""
    return f"The next {scale.money(spent)} buys {more:,} dialogues, which {outcome}{limit}."


def _curve(results: Results) -> Curve:
    sizes, samples = results.values("documents"), range(1, results.setup.options.samples + 1)
    if len(sizes) < MIN_SIZES or sizes[-1] != results.setup.target.version.splits["train"]:
        raise MissingScore("the sizes of a learning curve")
    # Every sample of the largest size is the whole text, which is measured once.
    totals = [
        [
            results.score(
                documents=size, sample=1 if size == sizes[-1] else sample
            ).evaluation.savings_totals()
            for sample in samples
        ]
        for size in sizes
    ]
    return Curve(np.array(sizes), np.array(totals)[:, :, 0], totals[0][0][1])


def _raised(gain: Estimate, base: float) -> Estimate:
    return Estimate(base + gain.value, base + (gain.low or 0), base + (gain.high or 0))
