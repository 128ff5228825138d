"""A report's parts: as an experiment writes them, and as they are stored once drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.text import slugify
from pydantic import BaseModel

from corpora.models import CorpusVersion
from modeling.reports import charts
from turnloom_core.foundation.charts import Chart

# The first section has the page to itself; the rest stand two abreast.
LEADING, WIDE, NARROW = 780, 520, 330


@dataclass(frozen=True)
class Section:
    title: str
    finding: str  # One sentence, computed from the figures.
    rows: Sequence[dict[str, Any]]  # The table. Its keys are the headings; None shows as a dash.
    chart: charts.Spec | None = None
    note: str = ""  # How to read it, and what it cannot say.
    # Set if it shows words of a corpus: it is then kept off public pages, and deleted on a withdrawal.
    quotes: CorpusVersion | None = None


class Panel(BaseModel):
    """A section with its chart drawn, for a desk and for a phone."""

    slug: str
    title: str
    finding: str
    note: str
    headings: list[str]
    rows: list[list[Any]]
    wide: str
    narrow: str
    quotes: int | None

    @classmethod
    def draw(cls, number: int, section: Section, label: str) -> "Panel":
        table = Chart(section.title, list(section.rows), {})
        wide, narrow = (
            Chart(section.title, [], charts.fitted(section.chart, width, label)).svg if section.chart else ""
            for width in (LEADING if number == 1 else WIDE, NARROW)
        )
        return cls(
            slug=f"{number}-{slugify(section.title)[:60]}",
            title=section.title,
            finding=section.finding,
            note=section.note,
            headings=table.headings,
            rows=table.table,
            wide=wide,
            narrow=narrow,
            quotes=section.quotes.pk if section.quotes else None,
        )

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures, which line up on the right."""
        return [
            any(isinstance(cell, int | float) for cell in column) for column in zip(*self.rows, strict=True)
        ]

    @property
    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.headings, row, strict=True)) for row in self.rows]

    @property
    def header(self) -> list[tuple[str, bool]]:
        return list(zip(self.headings, self.numeric, strict=False))

    @property
    def body(self) -> list[list[tuple[Any, bool]]]:
        numeric = self.numeric
        return [list(zip(row, numeric, strict=True)) for row in self.rows]


class Content(BaseModel):
    panels: list[Panel]
    results: Panel  # Every score in one table.
    notes: list[str]
    incomplete: bool  # Whether any cell failed.
    method: list[tuple[str, str]]
    design: str  # The one behind these figures; the report's own may be newer.

    def without_quotes(self, versions: Collection[int] | None = None) -> "Content":
        """Less the words of these versions, or of all."""
        kept = [p for p in self.panels if p.quotes is None or not (versions is None or p.quotes in versions)]
        return self.model_copy(update={"panels": kept})
