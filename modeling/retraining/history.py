"""The dashboard's section on a group's model versions. Two versions are compared only on the same text."""

from typing import Any, NamedTuple

from modeling.access import served_to
from modeling.evaluation.statistics import Comparison, Estimate
from modeling.models import Build, Follow
from modeling.reports import charts, wording
from modeling.reports.sections import Section

MOST_BUILDS = 60
MOST_CHARTED = 12
NOTE = (
    "A gain is over the version that was served at the time, with both typing the newer one's test text. "
    "Test savings are on each version's own test text, so they cannot be compared with each other. A new "
    "model is served only if it saves no less than its rival on the same dev text. The other sections show "
    "the newest models, served or not."
)


class Change(NamedTuple):
    """A version's gain over its rival, which is the one served when it was new. Stored in its figures."""

    rival: int
    rival_documents: int
    others_changed: bool  # Whether the other corpora that they learnt from differ.
    gain: float
    low: float | None
    high: float | None
    p_value: float

    @classmethod
    def of(cls, build: Build) -> "Change | None":
        stored = build.figures.get("change")
        return cls(**stored) if stored else None

    @property
    def comparison(self) -> Comparison:
        return Comparison(Estimate(self.gain, self.low, self.high), self.p_value)

    def __str__(self) -> str:
        return wording.against(self.comparison, f"version {self.rival}")


def progress_section(follow: Follow) -> Section | None:
    builds = Build.objects.filter(predictor__follow=follow).select_related("predictor", "target")
    newest = list(builds.order_by("-pk")[:MOST_BUILDS])
    served = served_to(None, predictor__follow=follow)
    if not served:
        return None
    points = [
        {
            "name": f"{build.predictor.title}, version\u00a0{build.number}",
            **change.comparison.difference._asdict(),
        }
        for build in newest
        if (change := Change.of(build))
    ]
    title = "Gain on the same test text, in points"
    chart = charts.intervals(points[:MOST_CHARTED], title, zero=True) if points else None
    rows = [_row(build, served) for build in newest]
    return Section("Progress over versions", _finding(served, newest), rows, chart, NOTE)


def _row(build: Build, served: list[Build]) -> dict[str, Any]:
    change = Change.of(build)
    return {
        "Model": str(build),
        "Documents": build.target.documents,
        "Test savings %": build.figures["keystroke_savings"],
        "Over version": change and change.rival,
        **wording.gain_columns(change.comparison if change else None),
        "Dev savings %": build.dev_savings,
        "Its rival's": build.rival_savings,
        "Outcome": "served now" if build in served else "was served" if build.passed else "held back",
    }


def _finding(served: list[Build], newest: list[Build]) -> str:
    # Figures from different test texts cannot be compared, so only those with the newest text compete.
    best = max(served, key=lambda build: (build.target_id, build.figures["keystroke_savings"]))
    finding = f"{best.predictor.title} now saves {best.figures['keystroke_savings']:.1f}% of keystrokes"
    change = Change.of(best)
    finding += "." if change and change.others_changed else f" after {best.target.documents:,} documents."
    if change:
        finding += f" On the same test text, that is {change}{_cause(change, best.target.documents)}."
    latest = next((build for build in newest if build.predictor_id == best.predictor_id), best)
    if latest != best and not latest.passed:
        finding = f"{finding[:-1]}; version {latest.number} was held back."
    return finding


def _cause(change: Change, documents: int) -> str:
    """The number of documents is credited only if nothing else changed."""
    if change.others_changed:
        return "; the other corpora that it learns from have changed since then"
    return f", which had {change.rival_documents:,} documents" if change.rival_documents != documents else ""
