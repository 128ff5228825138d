"""Studies and submissions as Prolific keeps them. Money is in cents."""

import math
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

REQUIRED = (
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "total_available_places",
    "estimated_completion_time",
    "reward",
    "completion_codes",
)
OPEN_AFTER_PUBLISHING = {"internal_name", "submissions_config", "access_details", "total_available_places"}
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "PUBLISHING",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "START"): "ACTIVE",
    ("PAUSED", "STOP"): "COMPLETED",
}
WORKING = ("RESERVED", "ACTIVE")
SUBMITTABLE = (*WORKING, "TIMED-OUT")
HOLDS_A_PLACE = (*WORKING, "AWAITING REVIEW", "APPROVED")
MINIMUM_HOURLY_CENTS = {"GBP": 600, "USD": 800}


class ProlificError(Exception):
    def __init__(self, detail: Any, status: int = 400) -> None:
        self.detail, self.status = detail, status


def new_id() -> str:
    return secrets.token_hex(12)


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def fee(cents: float) -> int:
    """The academic rate."""
    return round(cents / 3)


@dataclass
class FakeSubmission:
    study: "FakeStudy"
    participant: str
    id: str = field(default_factory=new_id)
    status: str = "ACTIVE"
    started_at: str = field(default_factory=now)
    completed_at: str | None = None
    code: str | None = None
    bonuses: list[int] = field(default_factory=list)

    def _shared(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": self.status,
            "started_at": self.started_at,
            "completed_at": self.completed_at,
        }

    def row(self) -> dict[str, Any]:
        return {
            **self._shared(),
            "participant_id": self.participant,
            "study_code": self.code,
            "has_siblings": False,
        }

    def detail(self) -> dict[str, Any]:
        return {
            **self._shared(),
            "participant": self.participant,
            "entered_code": self.code,
            "study_id": self.study.id,
            "bonus_payments": self.bonuses,
        }


@dataclass
class FakeStudy:
    fields: dict[str, Any]
    id: str = field(default_factory=new_id)
    chosen_status: str = "UNPUBLISHED"
    submissions: list[FakeSubmission] = field(default_factory=list, repr=False)

    def count(self, *statuses: str) -> int:
        return sum(submission.status in statuses for submission in self.submissions)

    @property
    def vacant(self) -> int:
        return max(self.fields["total_available_places"] - self.count(*HOLDS_A_PLACE), 0)

    @property
    def is_finished(self) -> bool:
        return not self.vacant and not self.count(*WORKING)

    @property
    def status(self) -> str:
        if self.chosen_status == "ACTIVE" and self.is_finished:
            return "AWAITING REVIEW" if self.count("AWAITING REVIEW") else "COMPLETED"
        return self.chosen_status

    @property
    def place_cost(self) -> int:
        return self.fields["reward"] + fee(self.fields["reward"])

    @property
    def held_funds(self) -> int:
        on_offer = 0 if self.chosen_status in ("UNPUBLISHED", "COMPLETED") else self.vacant
        return (on_offer + self.count(*WORKING, "AWAITING REVIEW")) * self.place_cost

    def detail(self) -> dict[str, Any]:
        return {**self.fields, "id": self.id, "status": self.status}

    def codes(self, actor: str) -> list[str]:
        codes = self.fields["completion_codes"]
        return [each["code"] for each in codes if each.get("actor", "participant") == actor]

    def admits(self, participant: str) -> bool:
        config = self.fields.get("submissions_config", {})
        if 0 < config.get("max_concurrent_submissions", -1) <= self.count(*WORKING):
            return False
        limit = config.get("max_submissions_per_participant", 1)
        own = [submission.status for submission in self.submissions if submission.participant == participant]
        within_limit = limit == -1 or len(own) < limit
        return self.status == "ACTIVE" and self.vacant > 0 and within_limit and not set(own) & set(WORKING)

    def check_change(self, changes: dict[str, Any]) -> None:
        if self.chosen_status == "UNPUBLISHED":
            return
        if frozen := changes.keys() - OPEN_AFTER_PUBLISHING:
            raise ProlificError({name: ["Cannot be changed after publishing."] for name in sorted(frozen)})
        if {**self.fields, **changes}["total_available_places"] < self.fields["total_available_places"]:
            raise ProlificError({"total_available_places": ["Places can only be increased."]})


def check_study(fields: dict[str, Any], currency: str, known_filters: frozenset[str]) -> None:
    problems = {name: "This field is required." for name in REQUIRED if not fields.get(name)}
    if not problems:
        problems = _study_problems(fields, currency, known_filters)
    if problems:
        raise ProlificError({name: [problem] for name, problem in problems.items()})


def _study_problems(fields: dict[str, Any], currency: str, known_filters: frozenset[str]) -> dict[str, str]:
    minutes, reward = fields["estimated_completion_time"], fields["reward"]
    checks = {
        "reward": (
            isinstance(reward, int) and reward * 60 / minutes >= MINIMUM_HOURLY_CENTS[currency],
            "Must be a whole number of cents that meets the minimum hourly reward.",
        ),
        "maximum_allowed_time": (
            fields.get("maximum_allowed_time", math.inf) >= 2 + 2 * minutes + 2 * math.sqrt(minutes),
            "Too short for the estimated completion time.",
        ),
        "filters": (
            {each["filter_id"] for each in fields.get("filters") or []} <= known_filters,
            "Unknown filter.",
        ),
    }
    return {name: problem for name, (holds, problem) in checks.items() if not holds}
