"""HITs and assignments as Mechanical Turk kept them. Money is a dollar string on the wire and cents here."""

import re
import secrets
import time
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree

from collection.simulation.fakes.server import is_loopback

NAMESPACE = (
    "{http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/ExternalQuestion.xsd}"
)
HTML_QUESTION = NAMESPACE.replace("2006-07-14/ExternalQuestion", "2011-11-11/HTMLQuestion") + "HTMLQuestion"
YEAR = 365 * 86_400
LONGEST = {
    "Title": 128,
    "Description": 2000,
    "Keywords": 1000,
    "RequesterAnnotation": 255,
    "Question": 65_535,
}
RANGES = {
    "LifetimeInSeconds": (30, YEAR),
    "AssignmentDurationInSeconds": (30, YEAR),
    "AutoApprovalDelayInSeconds": (0, 30 * 86_400),
    "MaxAssignments": (1, 10**9),
}


class MTurkError(Exception):
    def __init__(self, message: str, code: str = "ParameterValidationError") -> None:
        self.message, self.code = message, code


def new_id() -> str:
    return "3" + secrets.token_hex(15).upper()[1:]


def cents(dollars: str) -> int:
    if not re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", dollars):
        raise MTurkError(f"{dollars} is not an amount in dollars.")
    return int(Decimal(dollars) * 100)


def fee(amount: int, percent: int = 20) -> int:
    return max(1, round(amount * percent / 100))


@dataclass
class FakeAssignment:
    hit: "Hit"
    worker: str
    id: str
    status: str = "Accepted"
    accepted_at: float = field(default_factory=time.time)
    submitted_at: float = 0
    bonuses: list[dict[str, Any]] = field(default_factory=list)

    def detail(self) -> dict[str, Any]:
        return {
            "AssignmentId": self.id,
            "WorkerId": self.worker,
            "HITId": self.hit.id,
            "AssignmentStatus": self.status,
            "AcceptTime": self.accepted_at,
            "SubmitTime": self.submitted_at,
        }


@dataclass
class Hit:
    fields: dict[str, Any]
    url: str  # Empty if the service hosts the question itself.
    expires_at: float
    id: str = field(default_factory=new_id)
    assignments: list[FakeAssignment] = field(default_factory=list, repr=False)
    returned_ids: list[str] = field(default_factory=list)

    def count(self, *statuses: str) -> int:
        return sum(assignment.status in statuses for assignment in self.assignments)

    @property
    def qualifications(self) -> list[str]:
        return [each["QualificationTypeId"] for each in self.fields.get("QualificationRequirements", [])]

    @property
    def available(self) -> int:
        return self.fields["MaxAssignments"] - len(self.assignments)

    @property
    def on_offer(self) -> int:
        return self.available if self.expires_at > time.time() else 0

    @property
    def reward(self) -> int:
        return cents(self.fields["Reward"])

    @property
    def fee(self) -> int:
        return fee(self.reward, 40 if self.fields["MaxAssignments"] >= 10 else 20)

    @property
    def held_funds(self) -> int:
        return (self.on_offer + self.count("Accepted", "Submitted")) * (self.reward + self.fee)

    def detail(self) -> dict[str, Any]:
        waiting = "Unassignable" if self.count("Accepted") else "Reviewable"
        return {
            **self.fields,
            "HITId": self.id,
            "HITStatus": "Assignable" if self.on_offer else waiting,
            "Expiration": self.expires_at,
            "NumberOfAssignmentsAvailable": self.available,
            "NumberOfAssignmentsPending": self.count("Accepted"),
            "NumberOfAssignmentsCompleted": self.count("Approved", "Rejected"),
        }

    def admits(self, worker: str, holders: dict[str, set[str]]) -> bool:
        """Simulated workers meet every built-in requirement; a requester's own are checked."""
        qualified = all(
            (worker in holders[each["QualificationTypeId"]]) != (each["Comparator"] == "DoesNotExist")
            for each in self.fields.get("QualificationRequirements", [])
            if each["QualificationTypeId"] in holders
        )
        return qualified and self.on_offer > 0 and all(each.worker != worker for each in self.assignments)


def new_hit(fields: dict[str, Any], qualifications: set[str]) -> Hit:
    for name, longest in LONGEST.items():
        text = fields.get(name, "")
        if len(text) > longest or any(ord(character) > 0xFFFF for character in text):
            raise MTurkError(f"{name} is too long or holds an unsupported character.")
    for name, (least, most) in RANGES.items():
        if not least <= fields.get(name, least) <= most:
            raise MTurkError(f"{name} is out of range.")
    required = [each["QualificationTypeId"] for each in fields.get("QualificationRequirements", [])]
    if len(required) > 10 or any(
        not each.startswith("0" * 18) and each not in qualifications for each in required
    ):
        raise MTurkError("Too many qualification requirements, or one that does not exist.")
    cents(fields["Reward"])
    expires_at = time.time() + fields["LifetimeInSeconds"]
    return Hit({"MaxAssignments": 1, **fields}, _external_url(fields["Question"]), expires_at)


def _external_url(question: str) -> str:
    try:
        root = ElementTree.fromstring(question)
    except ElementTree.ParseError as error:
        raise MTurkError(f"There was an error parsing the XML question: {error}") from None
    if root.tag == HTML_QUESTION:
        return ""
    url = root.findtext(f"{NAMESPACE}ExternalURL", "")
    if root.find(f"{NAMESPACE}FrameHeight") is None or not (url.startswith("https://") or is_loopback(url)):
        raise MTurkError("An ExternalQuestion needs an https ExternalURL and a FrameHeight.")
    return url
