"""Reading a study's state from Prolific, without paging through its old, settled submissions."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING, Any

from collection.recruiters.base import AlreadyRead, ListingState, RemoteSubmission, Snapshot, SubmissionStatus
from collection.recruiters.errors import NotFound

if TYPE_CHECKING:
    from collection.recruiters.prolific.api import ProlificApi

STATUSES = {
    "RESERVED": SubmissionStatus.WORKING,
    "ACTIVE": SubmissionStatus.WORKING,
    "AWAITING REVIEW": SubmissionStatus.SUBMITTED,
    "APPROVED": SubmissionStatus.APPROVED,
    "REJECTED": SubmissionStatus.REJECTED,
    "RETURNED": SubmissionStatus.RETURNED,
    "TIMED-OUT": SubmissionStatus.TIMED_OUT,
    "PARTIALLY APPROVED": SubmissionStatus.OTHER,
    "SCREENED OUT": SubmissionStatus.OTHER,
}
STUDY_STATES = {
    "UNPUBLISHED": ListingState.UNPUBLISHED,
    "PUBLISHING": ListingState.OPEN,
    "ACTIVE": ListingState.OPEN,
    "PAUSED": ListingState.PAUSED,
    "AWAITING REVIEW": ListingState.CLOSED,
    "COMPLETED": ListingState.CLOSED,
}
FREES_ITS_PLACE = (SubmissionStatus.REJECTED, SubmissionStatus.RETURNED, SubmissionStatus.TIMED_OUT)
# More old submissions than this are quicker to find by paging on.
MAX_SINGLE_READS = 10


def status_of(submission: Mapping[str, Any]) -> SubmissionStatus:
    return STATUSES.get(submission["status"], SubmissionStatus.UNCLEAR)


def state_of(study: Mapping[str, Any]) -> ListingState:
    return STUDY_STATES.get(study["status"], ListingState.UNCLEAR)


def from_cents(cents: int | Decimal) -> Decimal:
    return Decimal(cents).scaleb(-2)


def read_snapshot(api: "ProlificApi", study_id: str, known: AlreadyRead) -> Snapshot:
    # In this order, whoever is counted as working in a closed study was working after it closed.
    study = api.get(f"studies/{study_id}/")
    counts = _counts(api, study_id)
    taken = counts.total() - sum(counts[status] for status in FREES_ITS_PLACE)
    # Time-outs that are submitted after all can overfill a study.
    places = max(int(study["total_available_places"]), taken)
    # A study that fills awaits review; only STOP completes it before that.
    completed_early = study["status"] == "COMPLETED" and counts[SubmissionStatus.SUBMITTED] > 0
    return Snapshot(
        places=places,
        vacant=places - taken,
        working=counts[SubmissionStatus.WORKING],
        submissions=[_to_submission(row, study_id) for row in _submissions(api, study_id, known)],
        state=state_of(study),
        stopped_early=places > taken or counts[SubmissionStatus.WORKING] > 0 or completed_early,
        reward=from_cents(study["reward"]),
    )


def _counts(api: "ProlificApi", study_id: str) -> Counter[SubmissionStatus]:
    counts: Counter[SubmissionStatus] = Counter()
    by_status = api.get(f"studies/{study_id}/submissions/counts/")
    total = int(by_status.pop("TOTAL", 0))
    for status, count in by_status.items():
        counts[STATUSES.get(status, SubmissionStatus.UNCLEAR)] += int(count)
    # A passing status may have no count of its own, though its submission holds a place.
    counts[SubmissionStatus.UNCLEAR] += max(total - counts.total(), 0)
    return counts


def _submissions(api: "ProlificApi", study_id: str, known: AlreadyRead) -> list[dict[str, Any]]:
    """Those awaiting review, the newest as far back as the last reading, and any other unsettled ones."""
    in_review = api.numbered_pages(
        "submissions/", study=study_id, status="AWAITING_REVIEW", ordering="started_at"
    )
    rows = {row["id"]: row for row in chain.from_iterable(in_review)}
    seen_before = known.read_at and known.read_at - api.connection.lag
    missing = set(known.unsettled) - rows.keys()
    for page in api.numbered_pages("submissions/", study=study_id, ordering="-started_at"):
        rows |= {row["id"]: row for row in page}
        missing -= {row["id"] for row in page}
        is_old = page and seen_before and datetime.fromisoformat(page[-1]["started_at"]) < seen_before
        if is_old and len(missing) <= MAX_SINGLE_READS:
            return [*rows.values(), *_read_singly(api, missing)]
    return list(rows.values())


def _read_singly(api: "ProlificApi", ids: set[str]) -> Iterator[dict[str, Any]]:
    for external_id in ids:
        with suppress(NotFound):
            if "participant" in (detail := api.get(f"submissions/{external_id}/")):
                yield {**detail, "participant_id": detail["participant"]}


def _to_submission(row: dict[str, Any], study_id: str) -> RemoteSubmission:
    completed = row.get("completed_at")
    return RemoteSubmission(
        id=row["id"],
        person=row["participant_id"],
        status=status_of(row),
        posting=study_id,
        started_at=datetime.fromisoformat(row["started_at"]),
        submitted_at=datetime.fromisoformat(completed) if completed else None,
    )
