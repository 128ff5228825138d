"""Raising the pay for work that is already done. Earlier top-ups count, so nobody is topped up twice."""

from collections import Counter
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from django.db.models import Count, QuerySet

from collection.models import Study
from collection.models.studies import CENT
from collection.payments.ledger import debts, entries
from collection.payments.ledger.extras import add_extras, extra_for
from collection.payments.ledger.totals import NOTHING, STANDING, Totals, money_sum
from collection.payments.models import Kind, Method, Payment, State
from collection.workflow.locking import locked
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown

MESSAGE = "The study took longer than we expected, so we have raised its pay. Thank you."


def top_up(study: Study, total: Decimal, actor: User | None, shown: Shown = NOTHING_SHOWN) -> int:
    """Pay for the work so far as if the reward had been `total`, and return the number of top-ups."""
    debts.record_work(study)
    with locked(study.pk) as fresh:
        rows = _for_approvals(fresh, total) if fresh.is_on_a_platform else _for_people(fresh, total)
        count, cost = _price(rows)
        shown.check(top_ups=count, cost=cost)
        if rows:
            add_extras(fresh, rows, actor)
            sums = {"payments": count, "amount": sum(row.amount for row in rows), "cost": cost}
            audit.record(
                actor, "payment.top_up", fresh, **sums, currency=fresh.currency, reward_raised_to=total
            )
    return count


def price_top_up(study: Study, total: Decimal) -> tuple[int, Decimal]:
    """How many top-ups `top_up` would add, and their cost with fees."""
    if not study.is_on_a_platform:
        return _price(_for_people(study, total))
    # Every approval paid the same, so they need not be read.
    by_added = Counter(_added(study).values())
    by_added[NOTHING] = Totals(study).approvals - by_added.total()
    short = {
        missing: count for added, count in by_added.items() if (missing := total - study.reward - added) > 0
    }
    return sum(short.values()), sum((study.with_fees(each) * count for each, count in short.items()), NOTHING)


def _price(rows: Iterable[Payment]) -> tuple[int, Decimal]:
    costs = [row.cost for row in rows]
    return len(costs), sum(costs, NOTHING)


def _for_approvals(study: Study, total: Decimal) -> list[Payment]:
    added = _added(study)
    tries = Counter[int | None](_top_ups(study).values_list("submission", flat=True))
    rows = []
    for work in study.payments.filter(state=State.CONFIRMED, method=Method.APPROVAL).iterator():
        if (missing := total - study.reward - added.get(work.submission_id, NOTHING)) > 0:
            key = f"top-up:{work.pk}:{tries[work.submission_id]}:{total:.2f}"
            rows.append(extra_for(study, work, key, Kind.TOP_UP, missing, MESSAGE))
    return rows


def _for_people(study: Study, total: Decimal) -> list[Payment]:
    """Where pay goes by sheet, each person gets one top-up, in proportion to the work that they did."""
    tries = dict(_top_ups(study).values_list("person").annotate(Count("pk")))
    added = _by_person(_top_ups(study))
    rows = []
    for person, earned in _by_person(study.payments.filter(kind=Kind.WORK)).items():
        due = (earned * total / study.reward).quantize(CENT, ROUND_HALF_UP)
        if (missing := due - earned - added.get(person, NOTHING)) > 0:
            key = f"top-up:{person}:{tries.get(person, 0)}"
            rows.append(entries.new_payment(study, key, Kind.TOP_UP, missing, person=person, message=MESSAGE))
    return rows


def _by_person(payments: QuerySet[Payment]) -> dict[str, Decimal]:
    sums = payments.filter(state__in=STANDING).values_list("person").annotate(total=money_sum("amount"))
    return {person: total.quantize(CENT) for person, total in sums}


def _top_ups(study: Study) -> QuerySet[Payment]:
    return study.payments.filter(kind=Kind.TOP_UP)


def _added(study: Study) -> dict[int | None, Decimal]:
    """By submission."""
    added: dict[int | None, Decimal] = {}
    for submission, amount in (
        _top_ups(study).exclude(state=State.REJECTED).values_list("submission", "amount")
    ):
        added[submission] = added.get(submission, NOTHING) + amount
    return added
