"""The kinds of chart in a report, as Vega-Lite. Each takes its own points, and gets its width later."""

import json
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from turnloom_core.foundation.charts import ACCENT, PALETTE

Spec = dict[str, Any]
Points = Sequence[Mapping[str, Any]]

INK, GREY, DEEP = "#10181e", "#55616c", "#0f4e5b"
# The site's colour-blind-safe palette, with the strong colours first, since thin lines need them.
COLOURS = [ACCENT, *(PALETTE[place] for place in (2, 0, 7, 3, 6, 4, 5, 8, 1))]
DARK = {ACCENT, *(PALETTE[place] for place in (0, 5, 6, 8))}  # Those that take white text.
# Shapes repeat what colours say.
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left"]
CEILINGS = {"ceiling": "Ceiling, known words", "ceiling_all": "Ceiling, all words"}


def intervals(points: Points, title: str, *, zero: bool = False, decimals: int = 1) -> Spec:
    """A dot and its interval for each name. Points: name, value, low, high, and perhaps both CEILINGS."""
    points, y = _name_axis("name", points)
    x = _value_axis(title, zero=zero, padding=24)
    value = {"x": {"field": "value", **x}}
    span = {"x": {"field": "low", **x}, "x2": {"field": "high"}}
    layers = [
        _layer("rule", span, color=ACCENT, strokeWidth=3, strokeCap="round", opacity=0.55),
        _layer("circle", value, size=100, opacity=1),
        _labels(value, 2 if zero else decimals, dy=-14, fontWeight="bold"),
    ]
    if any(point.get("ceiling") is not None for point in points):
        scale = {"domain": list(CEILINGS.values()), "range": ["triangle-left", "diamond"]}
        legend = {"title": None, "columns": 1}
        for field, name in CEILINGS.items():
            at = {"x": {"field": field, **x}, "shape": {"datum": name, "scale": scale, "legend": legend}}
            layers.append(_layer("point", at, color=GREY, size=70, strokeWidth=1.5, opacity=1))
    if zero:
        layers.insert(0, _layer("rule", {"x": {"datum": 0, "type": "quantitative"}, "y": None}, color=GREY))
    return _chart(points, layers, {"step": 48}, y=y)


def heat_map(points: Points, title: str) -> Spec:
    """Points: row, column, value, and shade, which is 0 for the best of a row and above 0 for the rest."""
    furthest = max(point["shade"] for point in points) or 1
    scale = {"domain": [0, furthest], "range": ["#5fb0bf", "#f3f8f9"], "type": "sqrt", "interpolate": "lab"}
    legend = {"orient": "bottom", "gradientLength": 170, "titleLimit": 300}
    colour = {"field": "shade", "type": "quantitative", "title": title, "scale": scale, "legend": legend}
    best = "datum.shade == 0"
    layers = [
        _layer(
            "rect",
            {"color": {"condition": {"test": best, "value": DEEP}, **colour}},
            stroke="white",
            strokeWidth=3,
        ),
        _labels({"color": {"condition": {"test": best, "value": "white"}, "value": INK}}, 1, fontSize=14),
    ]
    points, rows = _name_axis("row", points)
    points, columns = _name_axis("column", points, 9)
    lines_above = max(point["column"].count("\n") for point in points)
    columns["axis"] |= {"orient": "top", "labelAngle": 0, "labelPadding": 14 * lines_above - 8}
    return _chart(points, layers, {"step": 42}, x=columns, y=rows)


def lines(points: Points, x_title: str, y_title: str, *, log_x: bool = False, dashed: str = "") -> Spec:
    """Points: x, y, series, and perhaps low and high, drawn as a band."""
    y, series = _value_axis(y_title, zero=False, padding=10), _series(points)
    shapes = {**series, "scale": {**series["scale"], "range": SHAPES}}
    plain, height = {"color": {**series, "legend": None}}, {"y": {"field": "y", **y}}
    dash = {
        "condition": {"test": {"field": "series", "equal": _legend_name(dashed)}, "value": [5, 4]},
        "value": [1, 0],
    }
    layers = [
        _layer("line", {**height, **plain, "strokeDash": dash}, strokeWidth=2),
        _layer("point", {**height, "color": series, "shape": shapes}, filled=True, size=55, opacity=1),
    ]
    if any("low" in point for point in points):
        layers.insert(
            0, _layer("area", {"y": {"field": "low", **y}, "y2": {"field": "high"}, **plain}, opacity=0.18)
        )
    apart = {"resolve": {"scale": {"color": "independent", "shape": "independent"}}}
    return _chart(points, layers, 250, x=_x_axis(points, x_title, log_x)) | apart


def bars(points: Points, title: str, *, decimals: int = 1) -> Spec:
    """Points: name, value, and perhaps series, which puts several bars beside each name."""
    points, names = _name_axis("name", [{"series": "", **point} for point in points])
    series = _series(points)
    layers = [_layer("bar", {"color": series}), _labels({}, decimals, align="left", dx=4, fontSize=11)]
    groups, each = len(names["scale"]["domain"]), len(series["scale"]["domain"])
    height = groups * ((14 if groups > 4 else 24) * each + 10)
    offset = {"field": "series", "scale": {"domain": series["scale"]["domain"]}}
    return _chart(points, layers, height, x={"field": "value", **_value_axis(title)}, y=names, yOffset=offset)


def shares(points: Points, title: str) -> Spec:
    """Points: name, series, and value, a percentage. Each name's values make one bar."""
    points, y = _name_axis("name", points)
    series = _series(points)
    names, placed, ends = _distinct("series", points), [], dict[str, float]()
    for point in sorted(points, key=lambda point: names.index(point["series"])):
        start = ends.get(point["name"], 0)
        end = ends[point["name"]] = start + point["value"]
        dark = COLOURS[names.index(point["series"]) % len(COLOURS)] in DARK
        placed.append({**point, "start": start, "end": end, "middle": (start + end) / 2, "dark": dark})
    x = _value_axis(title, domain=[0, 100], nice=False)
    ink = {"condition": {"test": "datum.dark", "value": "white"}, "value": INK}
    blocks = {"x": {"field": "start", **x}, "x2": {"field": "end"}, "color": series}
    labels = _labels({"x": {"field": "middle", **x}, "color": ink}, 0, fontSize=11)
    wide_enough = {"transform": [{"filter": "datum.value >= 8"}]}
    layers = [_layer("bar", blocks, stroke="white", cornerRadiusEnd=0), labels | wide_enough]
    return _chart(placed, layers, {"step": 36}, y=y)


def with_costs(spec: Spec, price: float | None, symbol: str) -> Spec:
    """A line chart whose x axis also says what so many items cost."""
    if price:
        x, amount = spec["encoding"]["x"], f"datum.value * {price}"
        cost = f"{json.dumps(symbol)} + format({amount}, {amount} < 10 ? '.2f' : ',.0f')"
        x["title"] += ", and their cost"
        x["axis"]["labelExpr"] = f"[format(datum.value, ','), {cost}]"
    return spec


def fitted(spec: Spec, width: int, label: str) -> Spec:
    """The chart at this total width. It is labelled if its text is made up, as it may be used alone."""
    style = {"orient": "bottom", "anchor": "end", "fontSize": 11, "fontWeight": "normal", "color": GREY}
    mark = {"title": {"text": f"From {label} text", **style}} if label else {}
    return {**spec, **mark, "width": width, "autosize": {"type": "fit-x", "contains": "padding"}}


def _chart(points: Points, layers: list[Spec], height: Any, **shared: Spec) -> Spec:
    points = [{**point, "series": _legend_name(point.get("series", ""))} for point in points]
    return {"data": {"values": points}, "encoding": shared, "layer": layers, "height": height}


def _legend_name(name: str) -> str:
    """Vega-Lite puts a legend's names in expressions, where the bare string "if" is an error."""
    return f"{name} "


def _layer(mark: str, encoding: Spec, **style: Any) -> Spec:
    return {"mark": {"type": mark, **style}, "encoding": encoding}


def _labels(encoding: Spec, decimals: int, **style: Any) -> Spec:
    text = {"field": "value", "type": "quantitative", "format": f",.{decimals}f"}
    return _layer("text", {"text": text, **encoding}, **{"fontSize": 12, "color": INK, **style})


def _value_axis(title: str, **scale: Any) -> Spec:
    axis = {"tickCount": 5, "labelSeparation": 6, "labelOverlap": "parity"}
    return {"type": "quantitative", "title": title, "scale": scale, "axis": axis}


def _distinct(field: str, points: Points) -> list[Any]:
    return list(dict.fromkeys(point[field] for point in points))


def _name_axis(field: str, points: Points, letters: int = 20) -> tuple[Points, Spec]:
    """The points with each name as its number and some short lines, and the axis that shows the lines."""
    wrapped = {
        name: "\n".join([str(number), *textwrap.wrap(str(name), letters, max_lines=3, placeholder="…")])
        for number, name in enumerate(_distinct(field, points))
    }
    label = "slice(split(datum.value, '\\n'), 1)"
    axis: Spec = {"title": None, "ticks": False, "domain": False, "labelPadding": 8, "labelExpr": label}
    if field != "column":
        axis["labelOffset"] = {"expr": f"-7 * (length({label}) - 1)"}
    encoding = {"field": field, "type": "nominal", "scale": {"domain": list(wrapped.values())}, "axis": axis}
    return [{**point, field: wrapped[point[field]]} for point in points], encoding


def _x_axis(points: Points, title: str, log: bool) -> Spec:
    values = sorted(_distinct("x", points))
    axis: Spec = {"grid": False, "format": ",~r", "labelSeparation": 6, "labelOverlap": "greedy"}
    if len(values) <= 12:
        axis["values"] = values
    elif log:
        powers = range(math.floor(math.log10(values[0])), math.ceil(math.log10(values[-1])) + 1)
        axis["values"] = [step * 10**power for power in powers for step in (1, 2, 5)]
    scale = {"type": "log" if log else "linear", "zero": False, "nice": False, "padding": 12}
    return {"field": "x", "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def _series(points: Points) -> Spec:
    names = list(map(_legend_name, _distinct("series", points)))
    # As many columns as a phone has room for.
    columns = max(1, 40 // (max(map(len, names)) + 4))
    legend = {"title": None, "values": names, "columns": columns} if len(names) > 1 else None
    scale = {"domain": names, "range": COLOURS}
    return {"field": "series", "type": "nominal", "scale": scale, "legend": legend}
