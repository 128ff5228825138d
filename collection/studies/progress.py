"""How a study is going."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Count, Exists, OuterRef, Prefetch, Q, QuerySet, Subquery, Sum
from django.db.models.lookups import Exact
from django.utils import timezone

from collection.models import Assignment, Dialogue, Flag, Item, Participant, Study, Turn
from collection.models.studies import CENT
from collection.workflow import budget

State = Dialogue.State
PACE_WINDOW = timedelta(hours=1)
ASSIGNMENTS_FOR_LIVE_PAY = 200


@dataclass(frozen=True)
class FunnelStage:
    """One position in the chain: how many turns stand there, and how many were written there and lost."""

    turn: int
    kept: int
    lost: int


@dataclass(frozen=True)
class StudyProgress:
    growing: int
    awaiting_review: int
    accepted: int
    rejected: int
    funnel: list[FunnelStage]
    attrition: float | None
    people: int
    people_at_work: int
    items_per_hour: int
    time_left: timedelta | None
    spent: Decimal
    reserved: Decimal
    shortfall: Decimal
    hourly_pay: Decimal | None


def progress(study: Study) -> StudyProgress:
    pace, spent = items_per_hour(study), budget.spent(study)
    items_left = budget.slots_left(study) * budget.items_per_slot(study)
    is_under_way = pace and items_left and study.state == Study.State.OPEN
    return StudyProgress(
        growing=study.count(State.GROWING),
        awaiting_review=study.count(State.FINISHED),
        accepted=study.count(State.ACCEPTED),
        rejected=study.count(State.REJECTED),
        funnel=funnel(study),
        attrition=attrition(study),
        people=study.people_worked,
        people_at_work=study.assignments.filter(
            state=Assignment.State.WORKING, expires_at__gt=timezone.now()
        ).count(),
        items_per_hour=pace,
        time_left=timedelta(hours=float(items_left / pace)) if is_under_way else None,
        spent=spent,
        reserved=study.committed - spent,
        shortfall=budget.shortfall(study),
        hourly_pay=hourly_pay(study, since=_start_of_latest_assignments(study)),
    )


def funnel(study: Study) -> list[FunnelStage]:
    live, rejected = study.lengths(*Dialogue.LIVE), study.lengths(State.REJECTED)
    return [
        FunnelStage(
            turn=turn,
            kept=sum(count for length, count in live.items() if length >= turn),
            lost=study.removed_turn_counts[str(turn)]
            + sum(count for length, count in rejected.items() if length >= turn),
        )
        for turn in range(1, study.turns + 1)
    ]


def attrition(study: Study) -> float | None:
    """The share of turns that were pruned, cut, withdrawn or in a rejected dialogue."""
    stages = funnel(study)
    lost, kept = sum(stage.lost for stage in stages), sum(stage.kept for stage in stages)
    return lost / (lost + kept) if lost + kept else None


def items_per_hour(study: Study) -> int:
    now = timezone.now()
    since = max(now - PACE_WINDOW, study.launched_at or now)
    recent = study.assignments.filter(state__in=Assignment.State.values, expires_at__gt=since)
    answered = Item.objects.filter(assignment__in=recent, answered_at__gt=since, state__in=Item.PAID).count()
    return round(answered * (PACE_WINDOW / max(now - since, timedelta(minutes=1))))


def _start_of_latest_assignments(study: Study) -> datetime | None:
    """When the latest `ASSIGNMENTS_FOR_LIVE_PAY` assignments start, or None if there are no more."""
    ended = study.assignments.filter(state=Assignment.State.ENDED).order_by("-expires_at")
    return ended.values_list("expires_at", flat=True)[ASSIGNMENTS_FOR_LIVE_PAY:].first()


def hourly_pay(study: Study, since: datetime | None = None) -> Decimal | None:
    """Pay over the time that items were held. Simulated people take no time, so they have none."""
    if study.simulated or not study.reward:
        return None
    settled = study.assignments.filter(
        items_done__gt=0, state__in=[Assignment.State.LAPSED, Assignment.State.ENDED]
    )
    if since:
        settled = settled.filter(expires_at__gte=since)
    totals = settled.aggregate(pay=Sum("earned"), seconds=Sum("seconds_worked"))
    return (totals["pay"] * 3600 / Decimal(totals["seconds"])).quantize(CENT) if totals["seconds"] else None


def with_turns(dialogues: QuerySet[Dialogue]) -> QuerySet[Dialogue]:
    """Gives each dialogue its live turns as `chain`."""
    turns = Turn.objects.filter(state=Turn.State.LIVE).select_related("author").order_by("position")
    return dialogues.prefetch_related(Prefetch("turns", turns, to_attr="chain"))


@dataclass(frozen=True)
class ParticipantStats:
    participant: Participant
    items: int = 0
    skips: int = 0
    seconds: float = 0
    turns: int = 0
    turns_lost: int = 0
    turns_flagged: int = 0
    earned: Decimal = Decimal(0)  # The ledger knows this, so the caller fills it in.

    @property
    def seconds_per_item(self) -> float | None:
        return self.seconds / self.items if self.items else None


def participant_stats(participants: list[Participant]) -> list[ParticipantStats]:
    """Two queries for a page of people."""
    assignments = Assignment.objects.filter(participant__in=participants).values_list("participant")
    work = assignments.annotate(Sum("items_done"), Sum("skips"), Sum("seconds_worked"))
    # A subquery, because for a join PostgreSQL would read every dialogue.
    dialogue_state = Subquery(Dialogue.objects.filter(pk=OuterRef("dialogue")).values("state"))
    turns = Turn.objects.filter(author__in=participants).values_list("author")
    lost = ~Q(state=Turn.State.LIVE) | Q(Exact(dialogue_state, State.REJECTED))
    flagged = Exists(Flag.objects.filter(turn=OuterRef("pk")))
    writing = turns.annotate(
        written=Count("pk"), lost=Count("pk", filter=lost), flagged=Count("pk", filter=flagged)
    )
    totals: dict[int, list[Any]] = {person: figures for person, *figures in work}
    for person, *figures in writing:
        totals.setdefault(person, [0, 0, 0]).extend(figures)
    return [ParticipantStats(participant, *totals.get(participant.pk, [])) for participant in participants]
