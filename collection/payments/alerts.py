"""What a paid study is waiting for its researcher to do. Overview, Home and the money pages all show this."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from collection.models import Study
from collection.payments.actions.publishing import budget_to_resume
from collection.payments.ledger import rates, spending
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.models import Recruitment, StopReason
from collection.payments.paying.late_submissions import awaiting_review
from collection.payments.platforms import PLATFORMS, recruitment_of


@dataclass(frozen=True)
class Alert:
    study: Study
    heading: str
    why: str
    button: str
    route: str
    query: str = ""
    budget: Decimal | None = None  # What the button sets and confirms.

    @property
    def is_action(self) -> bool:
        """The button does the thing, where otherwise it leads to a page."""
        return self.route in ("set_budget", "sync", "resume_recruiting")

    @property
    def url(self) -> str:
        return reverse(f"payments:{self.route}", args=[self.study.pk]) + self.query


def alerts_for_studies(studies: QuerySet[Study]) -> list[Alert]:
    paid = studies.filter(reward__gt=0, launched_at__isnull=False)
    return [alert for study in paid.select_related("recruitment") for alert in alerts_for(study)]


def alerts_for(study: Study) -> list[Alert]:
    if not (study.reward and study.launched_at):
        return []
    recruitment, totals = recruitment_of(study), LedgerTotals(study)
    if recruitment.is_offline:
        return list(_budget(study, recruitment))
    on_platform = _on_platform(study, recruitment, totals) if recruitment.published_at else ()
    return [*_budget(study, recruitment), *on_platform, *_ledger(study, totals)]


def _budget(study: Study, recruitment: Recruitment) -> Iterator[Alert]:
    if study.paused_by == Study.Pause.BUDGET:
        amount = budget_to_resume(study)
        verb = "Raise the budget to" if amount > study.budget else "Confirm the budget of"
        more = _money(study, amount - spending.limit(study, recruitment))
        yield Alert(
            study,
            "Paused: the budget has run short",
            f"To reach {study.target:,} dialogues the study needs {more} more, contingency included.",
            f"{verb} {_money(study, amount)} and resume",
            "set_budget",
            budget=amount,
        )
    elif recruitment.published_at and study.budget > recruitment.confirmed_amount:
        yield Alert(
            study,
            "The new budget is not confirmed",
            f"Nothing is spent beyond {_money(study, recruitment.confirmed_amount)} until you confirm it.",
            f"Confirm the budget of {_money(study, study.budget)}",
            "set_budget",
            budget=study.budget,
        )


def _on_platform(study: Study, recruitment: Recruitment, totals: LedgerTotals) -> Iterator[Alert]:
    name = PLATFORMS[study.recruiter].name
    if recruitment.offering and study.state != Study.State.OPEN:
        halted = "stopped" if _is_over(study) else "paused"
        why = f"It has not confirmed that the study is {halted}, and anyone who comes is paid. "
        why += f"Turnloom keeps trying. If this lasts, do it on {name}'s own site. {recruitment.problem}"
        yield Alert(study, f"{name} may still be offering places", why, "Try again now", "sync")
    elif recruitment.problem and awaiting_review(study).exists():
        heading = "Work that was paid for awaits review"
        yield Alert(study, heading, recruitment.problem, "See who it is", "differences")
    elif recruitment.problem and (totals.unpaid or recruitment.vacant or not _is_over(study)):
        heading = f"There is a problem on {name}"
        yield Alert(study, heading, recruitment.problem, f"Read {name} again", "sync")
    if recruitment.stop_reason == StopReason.EXTERNAL and study.status == Study.State.OPEN:
        why = (
            "It was paused or stopped there, or it closed while Turnloom could not read it. "
            "No places open until you say so. People who took part are still paid."
        )
        yield Alert(study, f"The study is not running on {name}", why, "Recruit again", "resume_recruiting")
    if totals.approvals and (rate := rates.hourly_rate(study, totals)).is_too_low:
        why = f"It comes to {_money(study, rate.hourly)} an hour, so {name} may freeze the account."
        yield Alert(study, f"The pay is below {name}'s minimum", why, "Top up the pay", "top_up")


def _ledger(study: Study, totals: LedgerTotals) -> Iterator[Alert]:
    if count := totals.needing_attention:
        heading = f"{count:,} payment{pluralize(count, ' needs,s need')} you"
        button = f"Look at {pluralize(count, 'it,them')}"
        yield Alert(
            study, heading, "People may be waiting for their pay.", button, "entries", "?state=attention"
        )
    if totals.on_unpaid_sheets:
        heading = f"{_money(study, totals.on_unpaid_sheets)} is on sheets that are not marked as paid"
        yield Alert(study, heading, "Pay each sheet once, then mark it.", "Open the sheets", "sheets")
    if totals.unsent and not study.is_on_a_platform and (_is_over(study) or study.is_collected):
        heading = f"People are owed {_money(study, totals.unsent)}"
        yield Alert(study, heading, "You pay them from a payment sheet.", "Make a sheet", "sheets")


def _is_over(study: Study) -> bool:
    return study.state == Study.State.CLOSED


def _money(study: Study, amount: Decimal) -> str:
    return f"{amount:,.2f} {study.currency}"
