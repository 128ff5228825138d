"""Charts drawn on the server from Vega-Lite, so that they need no script and export as SVG."""

import functools
import json
from dataclasses import dataclass
from typing import Any

# Paul Tol's "muted" scheme, which colour-blind readers can tell apart.
PALETTE = ["#332288", "#44AA99", "#CC6677", "#88CCEE", "#DDCC77", "#117733", "#AA4499", "#999933", "#882255"]
ACCENT = "#16697a"

_THEME = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "#ffffff",
    "view": {"stroke": None, "continuousWidth": 460, "continuousHeight": 240, "step": 28},
    "mark": {"color": ACCENT},
    "bar": {"cornerRadiusEnd": 2},
    "axis": {
        "labelFontSize": 12,
        "labelColor": "#3d4852",
        "labelLimit": 220,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleColor": "#55616c",
        "titlePadding": 10,
        "gridColor": "#e9edf0",
        "domainColor": "#c5ced6",
        "tickColor": "#c5ced6",
    },
    "legend": {"orient": "top", "labelFontSize": 12, "titleFontWeight": "normal", "labelLimit": 240},
    "range": {"category": PALETTE, "heatmap": {"scheme": "cividis"}},
}


@dataclass(frozen=True)
class Chart:
    """Show it with foundation/chart.html, which puts its table beside it."""

    title: str
    rows: list[dict[str, Any]]
    """The table. Its keys are the headings, and the fields that `spec` names."""
    spec: dict[str, Any]
    """Vega-Lite, without data or theme."""

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.rows for key in row))

    @property
    def table(self) -> list[list[Any]]:
        headings = self.headings
        return [[row.get(heading) for heading in headings] for row in self.rows]

    @property
    def svg(self) -> str:
        whole = {"config": _THEME, "data": {"values": self.rows}, **self.spec}
        return _draw(json.dumps(whole))


@functools.lru_cache(maxsize=256)
def _draw(spec: str) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
