"""Mechanical Turk as a recruiter: new HITs whenever places open, shown in a frame on the workers' site.

The listing's id is that of a qualification, given to workers who may take no more of its HITs.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from collection.recruiters.base import (
    Account,
    Arrival,
    Bonus,
    HandBack,
    Known,
    ListingState,
    MakeUp,
    Platform,
    Standing,
    Visit,
    VisitStatus,
)
from collection.recruiters.connections import Connection
from collection.recruiters.errors import NotFound, Refused
from collection.recruiters.mturk import make_up
from collection.recruiters.mturk.hits import AUTO_APPROVAL_SECONDS, hit_parameters, plain
from turnloom_core.foundation.errors import UserError

if TYPE_CHECKING:
    from collection.recruiters.mturk.api import MTurkApi

FEE_RATE = Decimal("0.20")
# The fee doubles on a HIT of ten assignments or more.
PLACES_PER_HIT = 9
PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
ID = re.compile(r"[0-9A-Z]{1,64}")
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
# Workers browse on another host than the one that takes their submissions.
LIVE_SITE, LIVE_FRAME = "https://www.mturk.com", "https://worker.mturk.com"


class MTurk(Platform):
    name = "Mechanical Turk"
    # A HIT's token lasted a day. How long a bonus's lasted was never documented.
    deduplicates_bonuses_for = timedelta(hours=23)
    pays_leavers = closes_when_full = limits_visits = False
    approves_unasked_after = timedelta(seconds=AUTO_APPROVAL_SECONDS)
    rejection_lengths = (10, 1024)

    @cached_property
    def api(self) -> "MTurkApi":
        from collection.recruiters.mturk.api import MTurkApi

        return MTurkApi(self.connection)

    def claimed_arrival(self, query: Mapping[str, str]) -> Arrival:
        if query.get("assignmentId") == PREVIEW:
            return Arrival(preview=True)
        person, visit, hit = (query.get(name, "") for name in ("workerId", "assignmentId", "hitId"))
        site = query.get("turkSubmitTo", "").rstrip("/")
        if site not in self.connection.worker_sites or not all(map(ID.fullmatch, (person, visit, hit))):
            raise UserError("This study takes people from Mechanical Turk. Please accept its HIT there.")
        return Arrival(person=person, visit=visit, return_to=site, posting=hit)

    def verify(self, arrival: Arrival) -> None:
        """Work in progress is not listed, so the HIT is all that can be checked."""
        with suppress(NotFound):
            if self._is_ours(self.api.call("get_hit", HITId=arrival.posting)["HIT"]):
                return
        raise UserError("This HIT does not belong to this study. Please return it.")

    def hand_back(self, arrival: Arrival) -> HandBack:
        sites = self.connection.worker_sites
        site = arrival.return_to if arrival.return_to in sites else sites[0]
        # Some clients report that a form holding only the assignment's id is refused.
        fields = {"assignmentId": arrival.visit, "code": self.listing.code}
        return HandBack(url=f"{site}/mturk/externalSubmit", fields=fields, platform=self.name)

    @staticmethod
    def frame_origins(connection: Connection) -> tuple[str, ...]:
        sites = connection.worker_sites
        return (*sites, LIVE_FRAME) if LIVE_SITE in sites else sites

    def account(self) -> Account:
        balance = Decimal(self.api.call("get_account_balance")["AvailableBalance"])
        return Account(self.connection.url, balance, "USD", FEE_RATE)

    def draft(self, places: int) -> str:
        about = "Held by workers who can take no more HITs in one study. It affects nothing else."
        return self.api.own_qualification(f"Finished study {self.listing.token}", about)

    def publish(self) -> None:
        """Nothing is on offer until places are added."""

    def pause(self) -> bool:
        for hit in filter(_is_live, self._hits()):
            if hit["NumberOfAssignmentsAvailable"] or hit["NumberOfAssignmentsPending"]:
                self.api.call("update_expiration_for_hit", HITId=hit["HITId"], ExpireAt=LONG_AGO)
        return True

    def resume(self) -> bool:
        """Expired HITs stay expired; the places that are wanted open as new ones."""
        return True

    def stop(self) -> bool:
        return self.pause()

    def _hits(self) -> list[dict[str, Any]]:
        return list(filter(self._is_ours, self.api.pages("list_hits", "HITs")))

    def _is_ours(self, hit: dict[str, Any]) -> bool:
        return hit.get("RequesterAnnotation") == self.listing.token

    def standing(self, known: Known) -> Standing:
        hits, decided = self._hits(), known.count_decided()
        changed = [hit for hit in hits if _submitted(hit) > decided.get(hit["HITId"], 0)]
        return Standing(
            places=sum(hit["MaxAssignments"] for hit in hits),
            vacant=sum(hit["NumberOfAssignmentsAvailable"] for hit in hits if _is_live(hit)),
            working=sum(hit["NumberOfAssignmentsPending"] for hit in hits),
            visits=[visit for hit in changed for visit in self._visits(hit["HITId"])],
            state=ListingState.OPEN,
        )

    def _visits(self, hit: str) -> Iterator[Visit]:
        for row in self.api.pages("list_assignments_for_hit", "Assignments", HITId=hit):
            yield Visit(
                row["AssignmentId"], row["WorkerId"], _status(row), hit, row["AcceptTime"], row["SubmitTime"]
            )

    def add_places(self, opened: int, more: int) -> None:
        for first in range(opened, opened + more, PLACES_PER_HIT):
            hit = {
                **hit_parameters(self.listing),
                "MaxAssignments": min(PLACES_PER_HIT, opened + more - first),
            }
            if not self.api.create_hit(hit, f"{self.listing.token}-{first}"):
                # The earlier HIT may be of another size, so the rest waits until places are counted again.
                return

    def exclude(self, person: str) -> None:
        qualification = {"QualificationTypeId": self.listing.id, "WorkerId": person, "IntegerValue": 1}
        self.api.call("associate_qualification_with_worker", SendNotification=False, **qualification)

    def status(self, visit: str) -> VisitStatus:
        return _status(self.api.call("get_assignment", AssignmentId=visit)["Assignment"])

    def approve(self, visit: str, was: VisitStatus = VisitStatus.SUBMITTED) -> VisitStatus:
        overturn = was == VisitStatus.REJECTED
        return self._review(visit, VisitStatus.APPROVED, "approve_assignment", OverrideRejection=overturn)

    def reject(self, visit: str, reason: str) -> VisitStatus:
        feedback = plain(reason, self.rejection_lengths[1])
        return self._review(visit, VisitStatus.REJECTED, "reject_assignment", RequesterFeedback=feedback)

    def _review(self, visit: str, wanted: VisitStatus, operation: str, **parameters: Any) -> VisitStatus:
        try:
            self.api.call(operation, AssignmentId=visit, **parameters)
        except Refused:
            # Deciding twice is an error there, even when the first decision was ours.
            if self.status(visit) != wanted:
                raise
        return wanted

    def bonuses(self, visit: str) -> list[Decimal]:
        paid = self.api.pages("list_bonus_payments", "BonusPayments", AssignmentId=visit)
        return [Decimal(bonus["BonusAmount"]) for bonus in paid]

    def prepare_bonus(self, bonus: Bonus) -> Callable[[], None]:
        def send() -> None:
            self.api.call_once(
                "send_bonus",
                WorkerId=bonus.person,
                AssignmentId=bonus.visit,
                BonusAmount=f"{bonus.amount:.2f}",
                Reason=plain(bonus.reason, 1024),
                UniqueRequestToken=bonus.token,
            )

        return send

    def offer_make_up(self, debt: Bonus) -> MakeUp:
        return make_up.offer(self.api, debt)


def _is_live(hit: dict[str, Any]) -> bool:
    return hit["Expiration"] > datetime.now(UTC)


def _submitted(hit: dict[str, Any]) -> int:
    return hit["MaxAssignments"] - hit["NumberOfAssignmentsAvailable"] - hit["NumberOfAssignmentsPending"]


def _status(assignment: dict[str, Any]) -> VisitStatus:
    return VisitStatus(assignment["AssignmentStatus"].lower())
