"""Following a reward that was raised on the platform's own site, which is how Prolific mends low pay."""

from decimal import Decimal

from django.db.models import F

from collection.models import Study
from collection.payments.ledger import debts, entries, spending
from collection.payments.models import Method, State
from collection.workflow import assignments
from collection.workflow.locking import locked
from turnloom_core.accounts import audit


def follow_raise(study: Study, reward: Decimal | None) -> None:
    """The platform pays the difference to those already approved, and the new reward to the rest."""
    if reward is None or reward <= study.reward:
        return
    with locked(study.pk) as fresh:
        was, fresh.reward = fresh.reward, reward
        approved = fresh.payments.filter(state=State.CONFIRMED, method=Method.APPROVAL)
        adjusted = fresh.submissions.filter(pk__in=approved.values("submission"))
        adjusted.update(adjustment=F("adjustment") + (reward - was))
        count = entries.change(fresh.pk, approved, **entries.priced(fresh, reward))
        debts.cancel_top_ups(fresh.pk, fresh.payments.all(), "The reward was raised before this was sent.")
        assignments.reprice(fresh)
        # That money is spent already. The confirmed amount stays, so no new place opens beyond it.
        fresh.budget = max(fresh.budget, fresh.committed + max(spending.uncharged(fresh), 0))
        fresh.save(update_fields=["reward", "budget"])
        spending.balance_budget(fresh)
        audit.record(None, "study.reward", fresh, was=was, reward=reward, approved=count, budget=fresh.budget)
    study.reward, study.budget = fresh.reward, fresh.budget
