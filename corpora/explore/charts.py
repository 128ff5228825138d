"""The charts of the Explore page."""

from typing import Any

from corpora.explore.vocabulary import LONG_UTTERANCE
from turnloom_core.foundation.charts import Chart

Rows = list[dict[str, Any]]
DECADES = [10**power for power in range(10)]


def charts_of(figures: dict[str, Any], tag_counts: dict[str, dict[str, int]]) -> list[Chart]:
    charts = [
        _oov_curve(figures),
        _frequency_by_rank(figures),
        *_lengths(figures),
        _bars("Commonest words", "Word", "Uses", figures["commonest"]),
        _bars("Commonest topics", "Topic", "Documents", figures["topics"]),
        _bars("Parts of speech", "Part of speech", "Words", _commonest(tag_counts.get("upos", {}))),
        _bars("Entities", "Kind", "Words", _commonest(tag_counts.get("entity", {}))),
    ]
    return [chart for chart in charts if chart.rows]


def _lengths(figures: dict[str, Any]) -> list[Chart]:
    lengths = figures["utterance_lengths"]
    longest = max(length for length, count in enumerate(lengths, 1) if count)
    utterances = [
        {"Words": f"{length}+" if length == LONG_UTTERANCE else str(length), "Utterances": count}
        for length, count in enumerate(lengths[:longest], 1)
    ]
    documents = [
        {"Words": f"{least:,}–{most:,}" if most > least else str(least), "Documents": count}
        for least, most, count in figures["document_lengths"]
    ]
    return [_columns("Length of utterances", utterances), _columns("Length of documents", documents)]


def _frequency_by_rank(figures: dict[str, Any]) -> Chart:
    rows = [{"Rank": rank, "Uses": count} for rank, count in figures["frequency_by_rank"]]
    log = {"type": "quantitative", "scale": {"type": "log"}, "axis": {"format": "~s", "values": DECADES}}
    encoding = {"x": {"field": "Rank", **log}, "y": {"field": "Uses", **log}}
    return Chart("Word frequency by rank", rows, {"mark": "line", "height": 300, "encoding": encoding})


def _oov_curve(figures: dict[str, Any]) -> Chart:
    names = {
        "general": "General list",
        "with_sample": f"General list and {figures['sample_words']:,} words of this corpus",
        "own": "The rest of this corpus",
    }
    shown = {key: name for key, name in names.items() if any(key in point for point in figures["oov_curve"])}
    rows = [
        {"Vocabulary size": point["size"]} | {name: 100 * point[key] for key, name in shown.items()}
        for point in figures["oov_curve"]
    ]
    legend = {"direction": "vertical", "labelLimit": 400, "symbolType": "stroke", "symbolSize": 400}
    series = {"field": "key", "type": "nominal", "title": None}
    spec = {
        "transform": [{"fold": list(shown.values())}],
        "mark": "line",
        "height": 250,
        "encoding": {
            "x": {
                "field": "Vocabulary size",
                "type": "quantitative",
                "axis": {"format": "~s", "tickCount": 6},
            },
            "y": {"field": "value", "type": "quantitative", "title": "Unknown words, % of held-out text"},
            "color": series | {"legend": legend},
            "strokeDash": series | {"legend": None},
        },
    }
    return Chart("Unknown words by vocabulary size", rows, spec)


def _commonest(counts: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(((name, count) for name, count in counts.items() if name), key=lambda pair: -pair[1])


def _columns(title: str, rows: Rows) -> Chart:
    label, amount = rows[0]
    encoding = {
        "x": {
            "field": label,
            "type": "ordinal",
            "sort": None,
            "axis": {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 8},
        },
        "y": {"field": amount, "type": "quantitative"},
    }
    return Chart(title, rows, {"mark": "bar", "width": 460, "height": 200, "encoding": encoding})


def _bars(title: str, label: str, amount: str, pairs: list[tuple[str, int]]) -> Chart:
    encoding = {
        "y": {"field": label, "type": "nominal", "sort": None, "title": None},
        "x": {"field": amount, "type": "quantitative", "axis": {"tickCount": 5}},
    }
    rows = [{label: name, amount: count} for name, count in pairs]
    return Chart(title, rows, {"mark": "bar", "width": 400, "height": {"step": 18}, "encoding": encoding})
