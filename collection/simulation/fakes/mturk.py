"""A fake for Mechanical Turk's API, and for what workers do on its site."""

import json
import re
import time
from collections.abc import Mapping
from itertools import product
from typing import Any
from urllib.parse import urlencode

from httpx import Request, Response

from collection.simulation.fakes.mturk_state import (
    FakeAssignment,
    Hit,
    MTurkError,
    cents,
    fee,
    new_hit,
    new_id,
)
from collection.simulation.fakes.server import FAKE_KEY, FakePlatform, Place, Receipt

TARGET = "MTurkRequesterServiceV20170117."
TURK = "AWS.MechanicalTurk."
SUBMIT_PATH = "/mturk/externalSubmit"


class FakeMTurk(FakePlatform):
    opens_places, approves, pays_bonus = "create_hit", "approve_assignment", "send_bonus"

    def __init__(self, **settings: int) -> None:
        super().__init__(**settings)
        self.hits: dict[str, Hit] = {}
        self.assignments: dict[str, FakeAssignment] = {}
        self.holders: dict[str, set[str]] = {}
        self._qualifications: list[dict[str, Any]] = []
        self._notified: set[str] = set()
        self._tokens: dict[str, str] = {}

    def take_place(self, person: str) -> Place | None:
        with self.lock:
            for hit in self.hits.values():
                if hit.url and hit.admits(person, self.holders):
                    key = self._accept(hit, person)
                    query = {
                        "assignmentId": key,
                        "hitId": hit.id,
                        "workerId": person,
                        "turkSubmitTo": f"{self.url}/",
                    }
                    return Place(key, person, f"{hit.url}?{urlencode(query)}")
        return None

    def _accept(self, hit: Hit, worker: str) -> str:
        # A returned assignment's id goes to the next worker.
        assignment = FakeAssignment(hit, worker, hit.returned_ids.pop() if hit.returned_ids else new_id())
        hit.assignments.append(assignment)
        self.assignments[assignment.id] = assignment
        return assignment.id

    def do_hosted_hits(self) -> None:
        """Workers who were told of a new qualification do the hosted HITs that it opens to them."""
        with self.lock:
            for hit, worker in product(self.hits.values(), self._notified):
                if not hit.url and hit.admits(worker, self.holders):
                    self._accept_form({"assignmentId": self._accept(hit, worker), "answer": "yes"})

    def submit(self, place: Place, url: str = "", fields: Mapping[str, str] | None = None) -> None:
        if url != self.url + SUBMIT_PATH or not fields or fields.get("assignmentId") != place.external_id:
            raise ValueError("A HIT is submitted by posting its assignmentId to the workers' site.")
        self._accept_form(fields)

    def _accept_form(self, fields: Mapping[str, str]) -> None:
        with self.lock:
            assignment = self.assignments.get(fields.get("assignmentId", ""))
            if assignment is None or assignment.status != "Accepted" or len(fields) < 2:
                raise ValueError("There was a problem submitting your results for this HIT.")
            assignment.status, assignment.submitted_at = "Submitted", time.time()
            if assignment.hit.fields.get("AutoApprovalDelayInSeconds") == 0:
                self._approve_assignment({"AssignmentId": assignment.id})

    def leave(self, place: Place, timed_out: bool = False) -> None:
        with self.lock:
            assignment = self.assignments.pop(place.external_id)
            assignment.hit.assignments.remove(assignment)
            assignment.hit.returned_ids.append(assignment.id)

    def submitted(self) -> dict[tuple[str, str], int]:
        submitted = [each for each in self.assignments.values() if each.status in ("Submitted", "Approved")]
        return {(each.id, each.worker): each.hit.reward for each in submitted if each.hit.url}

    def operation(self, request: Request) -> str:
        name = request.headers.get("X-Amz-Target", "").removeprefix(TARGET).replace("HIT", "Hit")
        return re.sub("(?<!^)(?=[A-Z])", "_", name).lower()

    def failure(self, throttled: bool) -> Response:
        if throttled:
            return Response(400, json={"__type": "ThrottlingException", "message": "Rate exceeded"})
        return Response(500, json={"__type": "ServiceFault", "Message": "The service is unavailable."})

    def respond(self, request: Request) -> Response:
        operation = self.operation(request)
        if f"Credential={FAKE_KEY}/" not in request.headers.get("Authorization", ""):
            return Response(400, json={"__type": "UnrecognizedClientException", "message": "Invalid token."})
        try:
            return Response(200, json=getattr(self, f"_{operation}")(json.loads(request.content)) or {})
        except MTurkError as problem:
            if not problem.code.startswith(TURK):
                return Response(400, json={"__type": problem.code, "message": problem.message})
            error = {"__type": "RequestError", "Message": problem.message, "TurkErrorCode": problem.code}
            return Response(400, json=error)

    def _available(self) -> int:
        return self.funds_cents - self.spent_cents - sum(hit.held_funds for hit in self.hits.values())

    def _require_funds(self, amount: int) -> None:
        if amount > self._available():
            raise MTurkError("This Requester has insufficient funds.", f"{TURK}InsufficientFunds")

    def _hit(self, body: dict[str, Any]) -> Hit:
        if body["HITId"] not in self.hits:
            raise MTurkError(f"Hit {body['HITId']} does not exist.", f"{TURK}HITDoesNotExist")
        return self.hits[body["HITId"]]

    def _assignment(self, body: dict[str, Any], *allowed: str) -> FakeAssignment:
        assignment = self.assignments.get(body["AssignmentId"])
        if assignment is None or assignment.status == "Accepted":
            raise MTurkError("The assignment does not exist.", f"{TURK}AssignmentDoesNotExist")
        if allowed and assignment.status not in allowed:
            message = f"This operation can be called with a status of: {', '.join(allowed)}"
            raise MTurkError(message, f"{TURK}InvalidAssignmentState")
        return assignment

    def _refuse_repeat(self, body: dict[str, Any], code: str) -> None:
        token = body.get("UniqueRequestToken")
        if token is not None and not 1 <= len(token) <= 64:
            raise MTurkError("UniqueRequestToken must have 1 to 64 characters.")
        if token and token in self._tokens:
            raise MTurkError(f"The token has already been used by {self._tokens[token]}.", TURK + code)

    def _get_account_balance(self, body: dict[str, Any]) -> Any:
        return {"AvailableBalance": "{}.{:02}".format(*divmod(self._available(), 100))}

    def _create_qualification_type(self, body: dict[str, Any]) -> Any:
        if any(each["Name"] == body["Name"] for each in self._qualifications):
            raise MTurkError("You have already used this name.", f"{TURK}QualificationTypeAlreadyExists")
        qualification = {**body, "QualificationTypeId": new_id()}
        self._qualifications.append(qualification)
        self.holders[qualification["QualificationTypeId"]] = set()
        return {"QualificationType": qualification}

    def _list_qualification_types(self, body: dict[str, Any]) -> Any:
        found = [each for each in self._qualifications if body.get("Query", "") in each["Name"]]
        return _paged("QualificationTypes", found, body)

    def _associate_qualification_with_worker(self, body: dict[str, Any]) -> None:
        if body["QualificationTypeId"] not in self.holders:
            raise MTurkError("No such qualification.", f"{TURK}QualificationTypeDoesNotExist")
        self.holders[body["QualificationTypeId"]].add(body["WorkerId"])
        if body.get("SendNotification", True):
            self._notified.add(body["WorkerId"])

    def _create_hit(self, body: dict[str, Any]) -> Any:
        self._refuse_repeat(body, "HitAlreadyExists")
        hit = new_hit(body, set(self.holders))
        self._require_funds(hit.held_funds)
        self.hits[hit.id] = hit
        self._tokens[body.get("UniqueRequestToken", "")] = hit.id
        return {"HIT": hit.detail()}

    def _get_hit(self, body: dict[str, Any]) -> Any:
        return {"HIT": self._hit(body).detail()}

    def _list_hits(self, body: dict[str, Any]) -> Any:
        return _paged("HITs", [hit.detail() for hit in self.hits.values()], body)

    def _list_hits_for_qualification_type(self, body: dict[str, Any]) -> Any:
        found = [
            hit.detail() for hit in self.hits.values() if body["QualificationTypeId"] in hit.qualifications
        ]
        return _paged("HITs", found, body)

    def _update_expiration_for_hit(self, body: dict[str, Any]) -> None:
        self._hit(body).expires_at = body["ExpireAt"]

    def _list_assignments_for_hit(self, body: dict[str, Any]) -> Any:
        listed = [each.detail() for each in self._hit(body).assignments if each.status != "Accepted"]
        return _paged("Assignments", listed, body)

    def _get_assignment(self, body: dict[str, Any]) -> Any:
        assignment = self._assignment(body)
        return {"Assignment": assignment.detail(), "HIT": assignment.hit.detail()}

    def _approve_assignment(self, body: dict[str, Any]) -> None:
        assignment = self._assignment(body, "Submitted", *["Rejected"] * body.get("OverrideRejection", False))
        assignment.status = "Approved"
        self.pay(Receipt(assignment.id, assignment.worker, assignment.hit.reward, assignment.hit.fee))

    def _reject_assignment(self, body: dict[str, Any]) -> None:
        if not re.fullmatch("[^\x00-\x08\x0b\x0c\x0e-\x1f]{1,1024}", body["RequesterFeedback"]):
            raise MTurkError("RequesterFeedback must be 1 to 1,024 characters, with no control characters.")
        self._assignment(body, "Submitted").status = "Rejected"

    def _send_bonus(self, body: dict[str, Any]) -> None:
        self._refuse_repeat(body, "DuplicateRequest")
        assignment, amount = self._assignment(body), cents(body["BonusAmount"])
        if assignment.worker != body["WorkerId"] or not body["Reason"] or not amount:
            raise MTurkError("A bonus needs the assignment's own worker, an amount and a reason.")
        self._require_funds(amount + fee(amount))
        self._tokens[body.get("UniqueRequestToken", "")] = new_id()
        assignment.bonuses.append(
            {name: body[name] for name in ("WorkerId", "AssignmentId", "BonusAmount", "Reason")}
        )
        self.pay(Receipt(assignment.id, assignment.worker, amount, fee(amount)))

    def _list_bonus_payments(self, body: dict[str, Any]) -> Any:
        return _paged("BonusPayments", self._assignment(body).bonuses, body)


def _paged(key: str, rows: list[Any], body: dict[str, Any]) -> dict[str, Any]:
    """Every page with rows carries a token, so the last page is an empty one."""
    start, size = int(body.get("NextToken", 0)), body.get("MaxResults", 10)
    if not 1 <= size <= 100:
        raise MTurkError("MaxResults must be between 1 and 100.")
    page = rows[start : start + size]
    return {key: page, "NumResults": len(page), **({"NextToken": str(start + size)} if page else {})}
