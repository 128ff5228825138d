"""Who is owed what, one payment and the decisions about it, and payment sheets."""

from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from collection.models import Study
from collection.payments.actions import bonuses, decisions, top_ups
from collection.payments.ledger import debts, earnings, rates, sheets
from collection.payments.ledger.differences import count_unlisted, differences
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.models import NEEDS_ATTENTION, Payment, State
from collection.payments.platforms import platform_of, recruitment_of
from collection.payments.tasks import request_comparison
from collection.payments.views.forms import BonusForm, RejectForm, TopUpForm
from collection.payments.views.responses import report
from collection.studies.access import study_view
from turnloom_core.accounts import audit
from turnloom_core.accounts.access import SignedInRequest
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.shown import Shown
from turnloom_core.foundation.web import csv_download, page_of

DECISIONS: dict[str, Callable[..., bool]] = {
    "pay": decisions.pay,
    "mark_paid": decisions.mark_paid,
    "undo_paid": decisions.undo_paid,
    "send_again": decisions.send_again,
}


def _page(
    request: SignedInRequest, study: Study, view: str, rows: Any, states: Sequence[str] = (), **context: Any
) -> HttpResponse:
    """If `rows` is all the payments in some `states`, their number is read from the running totals."""
    totals = LedgerTotals(study)
    shared = {
        "study": study,
        "tab": "payments",
        "view": view,
        "page": page_of(request, rows, 50, totals.total("rows", states) if states else None),
        "totals": totals,
        "people_unpaid": study.balances.filter(unpaid__gt=0).count(),
        "pending": earnings.pending(study),
        "on_platform": study.is_on_a_platform,
        "recruitment": recruitment_of(study),
    }
    return render(request, f"payments/ledger/{view}.html", shared | context)


@study_view
def who_is_owed(request: SignedInRequest, study: Study) -> HttpResponse:
    debts.record_work(study)
    return _page(request, study, "people", study.balances.all())


@study_view
def entries(request: SignedInRequest, study: Study) -> HttpResponse:
    debts.record_work(study)
    state, person = request.GET.get("state", ""), request.GET.get("person", "").strip()
    states = {"": State.values, "attention": NEEDS_ATTENTION}.get(state, [state])
    rows = study.payments.all()
    if person:
        # As a subquery, or SQLite would walk the whole ledger in order to save sorting a few rows.
        rows = Payment.objects.filter(pk__in=rows.filter(person=person).values("pk"))
    if state:
        rows = rows.filter(state__in=states)
    rows = rows.prefetch_related("submission").order_by("-pk")
    filters = {"state": state, "person": person, "choices": State.choices}
    return _page(request, study, "entries", rows, () if person else states, **filters)


@study_view
def compare(request: SignedInRequest, study: Study) -> HttpResponse:
    platform = platform_of(study)
    if request.method == "POST":
        job = request_comparison(study, request.user)
        messages.success(request, f"Every submission on {platform.name} is being read.")
        return redirect("jobs:job", job.pk)
    return _page(
        request, study, "differences", differences(study), platform=platform, unlisted=count_unlisted(study)
    )


@study_view
def export(request: SignedInRequest, study: Study) -> StreamingHttpResponse:
    debts.record_work(study)
    audit.record(request.user, "ledger.download", study)
    return csv_download(f"ledger-{study.pk}.csv", sheets.ledger_rows(study))


@study_view
@require_POST
def release_held(request: SignedInRequest, study: Study) -> HttpResponse:
    count = decisions.pay_all_held(study, request.user, Shown.sent(request.POST))
    report(request, count, f"Debts that can now go on a sheet: {count:,}.", "No debt was being held.")
    return redirect("payments:sheets", study.pk)


@study_view
def payment(request: SignedInRequest, study: Study, payment_id: int) -> HttpResponse:
    row, action = get_object_or_404(study.payments, pk=payment_id), request.POST.get("action")
    reject = RejectForm(request.POST if action == "reject" else None)
    bonus = BonusForm(request.POST if action == "bonus" else None)
    if action in DECISIONS:
        _report_decision(request, row, DECISIONS[action](row, request.user, Shown.sent(request.POST)))
        return redirect(row)
    if reject.is_valid():
        with refusals_on(reject, "reason"):
            reason = reject.cleaned_data["reason"]
            _report_decision(
                request, row, decisions.reject(row, reason, request.user, Shown.sent(request.POST))
            )
            return redirect(row)
    if bonus.is_valid():
        with refusals_on(bonus, "amount"):
            given = bonuses.give_bonus(row, actor=request.user, **bonus.cleaned_data)
            what = f"A bonus of {bonus.cleaned_data['amount']:,.2f} {row.currency} for {row.person}"
            report(request, given, f"{what} is in the ledger.", f"{what} had already been added.")
            return redirect(row)
        bonus.renew()
    row.refresh_from_db()
    context = {
        "study": study,
        "tab": "payments",
        "payment": row,
        "due": decisions.amount_due(row),
        "platform": platform_of(study) if study.is_on_a_platform else None,
        "may": {name: getattr(decisions, f"may_{name}")(row) for name in ("reject", *DECISIONS)},
        "least_reason": decisions.reason_lengths(row)[0],
        "reject": reject,
        "bonus": bonus if bonus.is_bound or bonuses.may_give_bonus(row) else None,
    }
    return render(request, "payments/payment.html", context)


def _report_decision(request: SignedInRequest, row: Payment, acted: bool) -> None:
    outcome = f"The payment of {row.amount:,} {row.currency} to {row.person}: {row.get_state_display()}."
    report(request, acted, f"Recorded. {outcome}", f"There was nothing to change. {outcome}")


@study_view
def top_up(request: SignedInRequest, study: Study) -> HttpResponse:
    """Shows what a top-up would cost before it can be confirmed."""
    if not study.reward:
        return redirect(study)
    debts.record_work(study)
    rate = rates.hourly_rate(study)
    form = TopUpForm(
        request.POST or request.GET or None, initial={"total": max(rate.fair_reward, study.reward)}
    )
    context: dict[str, Any] = {"study": study, "tab": "payments", "rate": rate, "form": form}
    if form.is_valid():
        total = form.cleaned_data["total"]
        if request.method == "POST":
            with refusals_on(form, "total"):
                count = top_ups.top_up(study, total, request.user, Shown.sent(request.POST))
                added = f"Top-ups added to the ledger: {count:,}."
                report(request, count, added, "Nobody has been paid less than that, so nothing was added.")
                return redirect("payments:ledger", study.pk)
        rows, cost = top_ups.plan_top_up(study, total)
        context |= {"total": total, "count": len(rows), "cost": cost}
    return render(request, "payments/top_up.html", context)


@study_view
def sheet_list(request: SignedInRequest, study: Study) -> HttpResponse:
    if study.is_on_a_platform:
        return redirect("payments:ledger", study.pk)
    if request.method == "POST":
        made = sheets.make_sheet(study, request.user, Shown.sent(request.POST))
        messages.success(request, f"{made}, of {made.total:,} {study.currency}, is ready to download.")
        return redirect(request.path)
    debts.record_work(study)
    return _page(request, study, "sheets", study.sheets.order_by("-number"))


@study_view
def sheet(request: SignedInRequest, study: Study, number: int) -> HttpResponse | StreamingHttpResponse:
    chosen = get_object_or_404(study.sheets, number=number)
    if request.method == "POST":
        undo = "undo" in request.POST
        changed = sheets.mark_sheet_paid(chosen, request.user, paid=not undo)
        marked = f"marked as {'not paid' if undo else 'paid'}"
        report(request, changed, f"{chosen} is now {marked}.", f"{chosen} was already {marked}.")
        return redirect("payments:sheets", study.pk)
    audit.record(request.user, "sheet.download", chosen, study=study.pk)
    rows = sheets.sheet_rows(chosen, for_upload=request.GET.get("for") != "spreadsheet")
    return csv_download(f"payments-{study.pk}-sheet-{number}.csv", rows)
