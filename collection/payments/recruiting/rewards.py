"""Following a reward that was raised on the platform's own site, which is how Prolific mends low pay."""

from decimal import Decimal

from django.db.models import F

from collection.models import Study
from collection.payments.ledger import debts, entries, spending
from collection.payments.models import IN_FLIGHT, Kind, Method, State
from collection.payments.platforms import recruitment_of
from collection.workflow import assignments
from collection.workflow.locking import locked
from turnloom_core.accounts import audit


def apply_raise(study: Study, reward: Decimal | None) -> None:
    """The platform pays the difference to those already approved, and the new reward to the rest."""
    if reward is None or reward <= study.reward:
        return
    with locked(study.pk) as fresh:
        was, fresh.reward = fresh.reward, reward
        assignments.reprice(fresh)
        # Raised first, since the database refuses a study that has committed more than its budget.
        fresh.budget = max(fresh.budget, fresh.committed)
        approved = fresh.payments.filter(state=State.CONFIRMED, method=Method.APPROVAL)
        adjusted = fresh.submissions.filter(pk__in=approved.values("submission"))
        adjusted.update(adjustment=F("adjustment") + (reward - was))
        count = entries.change(fresh.pk, approved, **entries.priced(fresh, reward))
        debts.cancel_top_ups(fresh.pk, fresh.payments.all(), "The reward was raised before this was sent.")
        # Nothing can stop the platform from paying these again, so the pages tell the researcher.
        topped_up = fresh.payments.filter(kind=Kind.TOP_UP, state__in=(State.CONFIRMED, *IN_FLIGHT))
        recruitment_of(study).update(topped_up_twice=topped_up.values("submission").distinct().count())
        # That money is spent already. The confirmed amount stays, so no new place opens beyond it.
        fresh.budget = max(fresh.budget, spending.total_cost(fresh))
        spending.update_committed(fresh)
        audit.record(None, "study.reward", fresh, was=was, reward=reward, approved=count, budget=fresh.budget)
    study.reward, study.budget = fresh.reward, fresh.budget
