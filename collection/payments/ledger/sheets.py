"""Paying by other means: a sheet takes what is owed, and a researcher says when it has been paid."""

import re
from collections import UserString
from collections.abc import Iterator
from typing import Any

from django.db.models import Count
from django.utils import timezone

from collection.models import Study
from collection.models.studies import CENT
from collection.payments.ledger import debts, entries
from collection.payments.ledger.totals import LedgerTotals, money_sum
from collection.payments.models import Method, PaymentSheet, State
from collection.workflow.locking import locked
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown

LEDGER_COLUMNS = (
    "id",
    "person",
    "external_id",
    "kind",
    "amount",
    "cost",
    "currency",
    "state",
    "method",
    "sheet__number",
    "reason",
    "created_at",
    "confirmed_at",
    "message",
    "decided_by__email",
)
HEADINGS = {"external_id": "visit", "sheet__number": "sheet", "decided_by__email": "decided_by"}
# A phone number, or a handle or address. A spreadsheet may misread one, but it can call no function.
HARMLESS_ID = re.compile(r"\+[\d ()./-]+|[+@-][\w.@+-]*")


def make_sheet(study: Study, actor: User | None, shown: Shown = NOTHING_SHOWN) -> PaymentSheet:
    if study.is_on_a_platform:
        raise UserError("This study's platform pays its participants, so it has no payment sheets.")
    debts.record_work(study)
    with locked(study.pk):
        shown.check(total=LedgerTotals(study).unsent)
        sheet = study.sheets.create(number=study.sheets.count() + 1)
        owed = study.payments.filter(state=State.OWED)
        if not entries.change(
            study.pk, owed, state=State.SENDING, method=Method.SHEET, sheet=sheet, sent_at=timezone.now()
        ):
            raise UserError("Nothing is owed that is not already on a sheet.")
        sums = sheet.payments.aggregate(total=money_sum("amount"), people=Count("person", distinct=True))
        sheet.total, sheet.people = sums["total"].quantize(CENT), sums["people"]
        sheet.save()
        audit.record(actor, "sheet.make", sheet, **_audit_detail(sheet))
    return sheet


def mark_sheet_paid(sheet: PaymentSheet, actor: User | None, paid: bool = True) -> bool:
    """False if it was already so. When this is undone, its debts stay on it and cannot reach another."""
    at, state = (timezone.now(), State.CONFIRMED) if paid else (None, State.SENDING)
    with locked(sheet.study_id):
        if not PaymentSheet.objects.filter(pk=sheet.pk, paid_at__isnull=paid).update(paid_at=at):
            return False
        entries.change(sheet.study_id, sheet.payments.all(), state=state, confirmed_at=at, decided_by=actor)
        audit.record(actor, "sheet.paid" if paid else "sheet.undo_paid", sheet, **_audit_detail(sheet))
    return True


def _audit_detail(sheet: PaymentSheet) -> dict[str, object]:
    return {"study": sheet.study_id, "amount": sheet.total, "people": sheet.people}


def sheet_rows(sheet: PaymentSheet, for_upload: bool = True) -> Iterator[tuple[Any, ...]]:
    """One row a person, id and amount first, as panels' bulk-payment forms take them.

    A CSV download puts an apostrophe before any `str` that starts as a formula does. An upload would take
    that for part of the id, so harmless ids are passed as a `UserString`, which is written as it is.
    """
    yield "person", "amount", "currency", "payments"
    people = sheet.payments.values("person").annotate(total=money_sum("amount"), rows=Count("pk"))
    for each in people.order_by("person").iterator(entries.BATCH):
        is_exact = for_upload and HARMLESS_ID.fullmatch(each["person"])
        person = UserString(each["person"]) if is_exact else each["person"]
        yield person, each["total"].quantize(CENT), sheet.study.currency, each["rows"]


def ledger_rows(study: Study) -> Iterator[tuple[Any, ...]]:
    yield tuple(HEADINGS.get(column, column) for column in LEDGER_COLUMNS)
    yield from study.payments.order_by("pk").values_list(*LEDGER_COLUMNS).iterator(entries.BATCH)
