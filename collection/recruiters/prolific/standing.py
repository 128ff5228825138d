"""Reading how a study stands on Prolific, without paging through its settled past."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING, Any

from collection.recruiters.base import Known, ListingState, Standing, Visit, VisitStatus
from collection.recruiters.errors import NotFound

if TYPE_CHECKING:
    from collection.recruiters.prolific.api import ProlificApi

STATUSES = {
    "RESERVED": VisitStatus.WORKING,
    "ACTIVE": VisitStatus.WORKING,
    "AWAITING REVIEW": VisitStatus.SUBMITTED,
    "APPROVED": VisitStatus.APPROVED,
    "REJECTED": VisitStatus.REJECTED,
    "RETURNED": VisitStatus.RETURNED,
    "TIMED-OUT": VisitStatus.TIMED_OUT,
    "PARTIALLY APPROVED": VisitStatus.OTHER,
    "SCREENED OUT": VisitStatus.OTHER,
}
STUDY_STATES = {
    "UNPUBLISHED": ListingState.UNPUBLISHED,
    "PUBLISHING": ListingState.OPEN,
    "ACTIVE": ListingState.OPEN,
    "PAUSED": ListingState.PAUSED,
    "AWAITING REVIEW": ListingState.CLOSED,
    "COMPLETED": ListingState.CLOSED,
}
FREES_ITS_PLACE = (VisitStatus.REJECTED, VisitStatus.RETURNED, VisitStatus.TIMED_OUT)
# More old submissions than this are quicker to find by paging on.
MOST_READ_SINGLY = 10


def status_of(submission: Mapping[str, Any]) -> VisitStatus:
    return STATUSES.get(submission["status"], VisitStatus.UNCLEAR)


def state_of(study: Mapping[str, Any]) -> ListingState:
    return STUDY_STATES.get(study["status"], ListingState.UNCLEAR)


def from_cents(cents: int | Decimal) -> Decimal:
    return Decimal(cents).scaleb(-2)


def read_standing(api: "ProlificApi", study_id: str, known: Known) -> Standing:
    # In this order, whoever is counted as working in a closed study was working after it closed.
    study = api.get(f"studies/{study_id}/")
    counts = _counts(api, study_id)
    taken = counts.total() - sum(counts[status] for status in FREES_ITS_PLACE)
    # Time-outs that are handed in after all can overfill a study.
    places = max(int(study["total_available_places"]), taken)
    # A study that fills awaits review; only STOP completes it before that.
    completed_early = study["status"] == "COMPLETED" and counts[VisitStatus.SUBMITTED] > 0
    return Standing(
        places=places,
        vacant=places - taken,
        working=counts[VisitStatus.WORKING],
        visits=[_visit(row, study_id) for row in _submissions(api, study_id, known)],
        state=state_of(study),
        cut_short=places > taken or counts[VisitStatus.WORKING] > 0 or completed_early,
        reward=from_cents(study["reward"]),
    )


def _counts(api: "ProlificApi", study_id: str) -> Counter[VisitStatus]:
    counts: Counter[VisitStatus] = Counter()
    by_status = api.get(f"studies/{study_id}/submissions/counts/")
    total = int(by_status.pop("TOTAL", 0))
    for status, count in by_status.items():
        counts[STATUSES.get(status, VisitStatus.UNCLEAR)] += int(count)
    # A passing status may have no count of its own, though its submission holds a place.
    counts[VisitStatus.UNCLEAR] += max(total - counts.total(), 0)
    return counts


def _submissions(api: "ProlificApi", study_id: str, known: Known) -> list[dict[str, Any]]:
    """Those awaiting review, the newest as far back as the last reading, and the rest of the watched."""
    in_review = api.numbered_pages(
        "submissions/", study=study_id, status="AWAITING_REVIEW", ordering="started_at"
    )
    rows = {row["id"]: row for row in chain.from_iterable(in_review)}
    seen_before = known.read_at and known.read_at - api.connection.settles_in
    missing = set(known.watched) - rows.keys()
    for page in api.numbered_pages("submissions/", study=study_id, ordering="-started_at"):
        rows |= {row["id"]: row for row in page}
        missing -= {row["id"] for row in page}
        is_old = page and seen_before and datetime.fromisoformat(page[-1]["started_at"]) < seen_before
        if is_old and len(missing) <= MOST_READ_SINGLY:
            return [*rows.values(), *_read_singly(api, missing)]
    return list(rows.values())


def _read_singly(api: "ProlificApi", visits: set[str]) -> Iterator[dict[str, Any]]:
    for visit in visits:
        with suppress(NotFound):
            if "participant" in (detail := api.get(f"submissions/{visit}/")):
                yield {**detail, "participant_id": detail["participant"]}


def _visit(row: dict[str, Any], study_id: str) -> Visit:
    completed = row.get("completed_at")
    return Visit(
        id=row["id"],
        person=row["participant_id"],
        status=status_of(row),
        posting=study_id,
        started_at=datetime.fromisoformat(row["started_at"]),
        submitted_at=datetime.fromisoformat(completed) if completed else None,
    )
