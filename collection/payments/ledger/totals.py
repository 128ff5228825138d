"""The ledger's sums, read from its running totals."""

from collections.abc import Container
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db.models import Q, Sum

from collection.models import Study
from collection.payments.models import NEEDS_A_PERSON, UNPAID, Kind, Method, State

STANDING = (*UNPAID, State.CONFIRMED)
NOTHING = Decimal("0.00")


def money_sum(field: str, condition: Q | None = None) -> Sum:
    return Sum(field, filter=condition, default=Decimal(0))


class Totals:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._tallies = list(study.tallies.all())
        self.paid = self._money("amount", [State.CONFIRMED])
        self.unpaid = self._money("amount", UNPAID)
        self.unsent = self._money("amount", [State.OWED])
        self.held = self._money("amount", [State.HELD])
        self.on_unpaid_sheets = self._money("amount", [State.SENDING], method=Method.SHEET)
        self.for_work = self._money("amount", STANDING, kind=Kind.WORK)
        self.topped_up = self._money("amount", STANDING, kind=Kind.TOP_UP)
        self.cost = self._money("cost", STANDING)
        self.reserved = self._money("reserved", State.values)
        self.needing_a_person = self.rows(NEEDS_A_PERSON)
        self.approvals = self.rows([State.CONFIRMED], method=Method.APPROVAL)

    @cached_property
    def people_unpaid(self) -> int:
        return self._study.balances.filter(unpaid__gt=0).count()

    def rows(self, states: Container[str], **sort: str) -> int:
        return sum(self._column("rows", states, sort))

    def _money(self, column: str, states: Container[str], **sort: str) -> Decimal:
        return sum(self._column(column, states, sort), NOTHING)

    def _column(self, column: str, states: Container[str], sort: dict[str, str]) -> list[Any]:
        return [
            getattr(tally, column)
            for tally in self._tallies
            if tally.state in states and all(getattr(tally, name) == value for name, value in sort.items())
        ]
