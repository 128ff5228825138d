"""What people are paid by the hour. Prolific judges a study by the median time that submissions took."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from collection.models import Study
from collection.models.studies import CENT
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.platforms import PLATFORMS, recruitment_of


@dataclass(frozen=True)
class Rate:
    seconds: int
    measured: bool
    hourly: Decimal
    minimum: Decimal | None
    recommended: Decimal | None

    @property
    def time(self) -> timedelta:
        return timedelta(seconds=self.seconds)

    @property
    def is_too_low(self) -> bool:
        return self.minimum is not None and self.hourly < self.minimum

    @property
    def fair_reward(self) -> Decimal:
        return reward_at(self.minimum or Decimal(0), self.seconds)


def reward_at(hourly: Decimal, seconds: int) -> Decimal:
    return (hourly * seconds / 3600).quantize(CENT, ROUND_CEILING)


def hourly_rate(study: Study, totals: LedgerTotals | None = None) -> Rate:
    """By the time that people took, once some have worked, and by the estimate until then."""
    totals, platform = totals or LedgerTotals(study), PLATFORMS.get(study.recruiter)
    if platform:
        measured = recruitment_of(study).median_seconds
        pay = study.reward + totals.topped_up / max(totals.approvals, 1)
    else:
        measured = round(study.seconds_worked * study.items_per_assignment / max(study.items_answered, 1))
        pay = study.reward * (1 + totals.topped_up / (totals.for_work or 1))
    seconds = measured or study.assignment_minutes * 60
    return Rate(
        seconds=seconds,
        measured=bool(measured),
        hourly=(pay * 3600 / seconds).quantize(CENT, ROUND_FLOOR),
        minimum=platform.minimum_hourly.get(study.currency) if platform else None,
        recommended=platform.recommended_hourly.get(study.currency) if platform else None,
    )


def update_median_time(study: Study) -> None:
    times = (
        study.submissions.filter(seconds__isnull=False).order_by("seconds").values_list("seconds", flat=True)
    )
    if count := times.count():
        middle = list(times[(count - 1) // 2 : count // 2 + 1])
        recruitment_of(study).update(median_seconds=max(round(sum(filter(None, middle)) / len(middle)), 1))
