"""The dashboard's section on a group's model versions. Two versions are compared only on the same text."""

from typing import Any, NamedTuple

from modeling.access import served_to
from modeling.evaluation.statistics import Comparison, Estimate
from modeling.experiments.sections import charts, wording
from modeling.experiments.sections.section import Section
from modeling.models import ModelGroup, ModelVersion

MAX_VERSIONS = 60
MAX_CHARTED = 12
NOTE = (
    "A gain is over the version that was served at the time, with both typing the newer one's test text. "
    "Test savings are on each version's own test text, so they cannot be compared with each other. A new "
    "model is served only if it saves no less than its rival on the same dev text. The other sections show "
    "the newest models, served or not."
)


class VersionGain(NamedTuple):
    """A version's gain over its rival, which is the one served when it was new. Stored in its figures."""

    rival: int
    rival_documents: int
    others_changed: bool  # Whether the other corpora that they learnt from differ.
    gain: float
    low: float | None
    high: float | None
    p_value: float

    @classmethod
    def of(cls, version: ModelVersion) -> "VersionGain | None":
        stored = version.figures.get("change")
        return cls(**stored) if stored else None

    @property
    def comparison(self) -> Comparison:
        return Comparison(Estimate(self.gain, self.low, self.high), self.p_value)

    def __str__(self) -> str:
        return wording.against(self.comparison, f"version {self.rival}")


def progress_section(group: ModelGroup) -> Section | None:
    model_versions = ModelVersion.objects.filter(model__group=group).select_related("model", "target")
    newest = list(model_versions.order_by("-pk")[:MAX_VERSIONS])
    served = served_to(None, model__group=group.pk)
    if not served:
        return None
    points = [
        {
            "name": f"{version.model.title}, version\u00a0{version.number}",
            **change.comparison.difference._asdict(),
        }
        for version in newest
        if (change := VersionGain.of(version))
    ]
    title = "Gain on the same test text, in points"
    chart = charts.intervals(points[:MAX_CHARTED], title, zero=True) if points else None
    rows = [_row(version, served) for version in newest]
    return Section("Progress over versions", _finding(served, newest), rows, chart, NOTE)


def _row(version: ModelVersion, served: list[ModelVersion]) -> dict[str, Any]:
    change = VersionGain.of(version)
    return {
        "Model": str(version),
        "Documents": version.target.documents,
        "Test savings %": version.figures["keystroke_savings"],
        "Over version": change and change.rival,
        **wording.gain_columns(change.comparison if change else None),
        "Dev savings %": version.dev_savings,
        "Its rival's": version.rival_savings,
        "Outcome": "served now" if version in served else "was served" if version.passed else "held back",
    }


def _finding(served: list[ModelVersion], newest: list[ModelVersion]) -> str:
    # Figures from different test texts cannot be compared, so only those with the newest text compete.
    best = max(served, key=lambda version: (version.target_id, version.figures["keystroke_savings"]))
    finding = f"{best.model.title} now saves {best.figures['keystroke_savings']:.1f}% of keystrokes"
    change = VersionGain.of(best)
    finding += "." if change and change.others_changed else f" after {best.target.documents:,} documents."
    if change:
        finding += f" On the same test text, that is {change}{_cause(change, best.target.documents)}."
    latest = next((version for version in newest if version.model_id == best.model_id), best)
    if latest != best and not latest.passed:
        finding = f"{finding[:-1]}; version {latest.number} was held back."
    return finding


def _cause(change: VersionGain, documents: int) -> str:
    """The number of documents is credited only if nothing else changed."""
    if change.others_changed:
        return "; the other corpora that it learns from have changed since then"
    return f", which had {change.rival_documents:,} documents" if change.rival_documents != documents else ""
