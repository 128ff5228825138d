"""The recruiting page: from an account to a published listing, and how that listing stands."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from collection.models import Study
from collection.payments.actions import publishing, webhooks
from collection.payments.alerts import alerts_for
from collection.payments.ledger import rates, spending
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.platforms import listing_of, platform_of, recruitment_of
from collection.payments.recruiting import pausing
from collection.payments.tasks import request_sync
from collection.payments.views import forms
from collection.payments.views.responses import report
from collection.studies.access import study_view
from collection.workflow import budget
from turnloom_core.accounts.access import SignedInRequest
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.refusals import back_to_page, refusals_on
from turnloom_core.foundation.forms.shown import Shown
from turnloom_core.foundation.web import public_url

SETTINGS_FORMS: dict[str, type[forms.SettingsForm]] = {
    Study.Recruiter.LINK: forms.LinkSettingsForm,
    Study.Recruiter.PANEL: forms.PanelSettingsForm,
    Study.Recruiter.PROLIFIC: forms.ListingForm,
    Study.Recruiter.MTURK: forms.MTurkForm,
}


@study_view
def recruiting(request: SignedInRequest, study: Study) -> HttpResponse:
    form = SETTINGS_FORMS[study.recruiter](study, request.POST or None)
    if form.is_bound:
        publishing.require_unpublished(study)
    if form.is_valid():
        form.save()
        messages.success(request, "The listing is saved." if study.is_on_a_platform else "Saved.")
        if "draft" in request.POST:
            publishing.save_draft(study, public_url(request, study.join_path))
            messages.success(request, "The draft is saved. Nobody can see it, and nothing has been spent.")
        return _back(study)
    return _page(request, study, form, forms.ConfirmForm())


def _page(
    request: SignedInRequest, study: Study, form: forms.SettingsForm, confirm: forms.ConfirmForm
) -> HttpResponse:
    context = {
        "study": study,
        "tab": "recruiting",
        "form": form,
        "confirm": confirm,
        "recruitment": recruitment_of(study),
        "listing": listing_of(study),
    }
    if not study.is_on_a_platform:
        return render(
            request, "payments/link.html", {**context, "link": public_url(request, study.join_path)}
        )
    name = "published" if recruitment_of(study).published_at else "unpublished"
    return render(request, f"payments/{name}.html", context | _platform_context(study))


def _platform_context(study: Study) -> dict[str, Any]:
    rate = rates.hourly_rate(study)
    context = {
        "platform": platform_of(study),
        "rate": rate,
        "fee": study.place_cost - study.reward,
        "shortfall": budget.shortfall(study),
    }
    if not recruitment_of(study).published_at:
        places = publishing.first_places(study)
        return {**context, "first_places": places, "first_cost": places * study.place_cost}
    return {
        **context,
        "totals": LedgerTotals(study),
        "remaining_budget": max(spending.remaining_budget(study), 0),
    }


def _back(study: Study) -> HttpResponse:
    return redirect("payments:recruiting", study.pk)


@study_view
def alerts(request: SignedInRequest, study: Study) -> HttpResponse:
    return render(request, "payments/alerts.html", {"study": study, "alerts": alerts_for(study)})


@study_view
@require_POST
def check_account(request: SignedInRequest, study: Study) -> HttpResponse:
    account = publishing.check_account(study)
    messages.success(request, f"The account works, and holds {account.balance:,} {account.currency}.")
    return _back(study)


@study_view
def publish(request: SignedInRequest, study: Study) -> HttpResponse:
    if request.method != "POST":  # The browser is left at this address after a refusal.
        return _back(study)
    if recruitment_of(study).published_at:
        return back_to_page(request, "This study has already been published, so nothing was done.")
    form = forms.ConfirmForm(request.POST)
    if form.is_valid():
        with refusals_on(form, "amount"):
            amount, join_url = form.cleaned_data["amount"], public_url(request, study.join_path)
            publishing.publish(study, join_url, amount, request.user, Shown.sent(request.POST))
            messages.success(
                request, f"Confirmed. Places open as work appears, up to {amount:,.2f} {study.currency}."
            )
            return _back(study)
    study.refresh_from_db()
    return _page(request, study, SETTINGS_FORMS[study.recruiter](study), form)


@study_view
@require_POST
def set_budget(request: SignedInRequest, study: Study) -> HttpResponse:
    form = forms.ConfirmForm(request.POST)
    if not form.is_valid():
        raise UserError("That is not an amount, so the budget has not changed.")
    publishing.set_budget(study, form.cleaned_data["amount"], request.user, Shown.sent(request.POST))
    messages.success(
        request, f"The budget is now {study.budget:,} {study.currency}, and the study is {study.status}."
    )
    return redirect(study)


@study_view
@require_POST
def subscribe(request: SignedInRequest, study: Study) -> HttpResponse:
    if not recruitment_of(study).published_at:
        raise UserError("Publish the study first.")
    webhooks.subscribe(study, public_url(request, webhooks.path_for(study)))
    messages.success(request, "Prolific will now tell this site when a submission changes.")
    return _back(study)


@study_view
@require_POST
def sync(request: SignedInRequest, study: Study) -> HttpResponse:
    asked = request_sync(study)
    report(request, asked, "The platform will be read again in a moment.", "The study is not published yet.")
    return _back(study)


@study_view
@require_POST
def resume_recruiting(request: SignedInRequest, study: Study) -> HttpResponse:
    was_stopped = pausing.resume_recruiting(study, request.user)
    request_sync(study)
    report(request, was_stopped, "Places will open again as work appears.", "Recruiting had already resumed.")
    return _back(study)
