"""The ledger's sums. They are running totals, since adding up 140,000 payments takes 60 ms a page."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from itertools import product

from django.db.models import Count, Q, QuerySet, Sum

from collection.models import Study
from collection.payments.models import NEEDS_ATTENTION, UNPAID, Kind, Method, Payment, State

NOT_REJECTED = (*UNPAID, State.CONFIRMED)
ZERO = Decimal("0.00")


def money_sum(field: str, condition: Q | None = None) -> Sum:
    return Sum(field, filter=condition, default=Decimal(0))


def count_totals(payments: QuerySet[Payment]) -> Counter[str]:
    """The keys are like "work/owed/sheet/amount", and money is in cents."""
    totals: Counter[str] = Counter()
    groups = payments.values_list("kind", "state", "method").annotate(Count("pk"), Sum("amount"), Sum("cost"))
    for kind, state, method, rows, amount, cost in groups:
        for column, value in {"rows": rows, "amount": amount * 100, "cost": cost * 100}.items():
            totals[f"{kind}/{state}/{method}/{column}"] = round(value)
    return totals


class LedgerTotals:
    def __init__(self, study: Study) -> None:
        # Read again, since the caller's instance may be older than the last payment.
        self._totals = Study.objects.values_list("payment_totals", flat=True).get(pk=study.pk)
        self.paid = self._money("amount", [State.CONFIRMED])
        self.unpaid = self._money("amount", UNPAID)
        self.unsent = self._money("amount", [State.OWED])
        self.held = self._money("amount", [State.HELD])
        self.on_unpaid_sheets = self._money("amount", [State.SENDING], method=Method.SHEET)
        self.for_work = self._money("amount", NOT_REJECTED, kind=Kind.WORK)
        self.topped_up = self._money("amount", NOT_REJECTED, kind=Kind.TOP_UP)
        self.cost = self._money("cost", NOT_REJECTED)
        self.needing_attention = self.total("rows", NEEDS_ATTENTION)
        self.approvals = self.total("rows", [State.CONFIRMED], method=Method.APPROVAL)

    def total(self, column: str, states: Iterable[str], kind: str = "", method: str = "") -> int:
        """Over every kind and method, unless one is given."""
        kinds, methods = [kind] if kind else Kind.values, [method] if method else ["", *Method.values]
        return sum(self._totals["/".join(key)] for key in product(kinds, states, methods, [column]))

    def _money(self, column: str, states: Iterable[str], **only: str) -> Decimal:
        return Decimal(self.total(column, states, **only)).scaleb(-2)
