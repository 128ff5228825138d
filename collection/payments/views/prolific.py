"""Pages that only a Prolific study has, and the address that Prolific's events come to."""

from django.contrib import messages
from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from collection.models import Study
from collection.payments.actions import publishing, webhooks
from collection.payments.platforms import prolific_of, recruitment_of
from collection.payments.views.forms import FilterForm, ProjectForm
from collection.payments.views.responses import report
from collection.recruiters.errors import PlatformError
from collection.recruiters.prolific import audience
from collection.studies.access import study_view
from turnloom_core.accounts.access import SignedInRequest, public
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.tokens import turn_away

FILTER_LIST_SECONDS = 600


@study_view
def project(request: SignedInRequest, study: Study) -> HttpResponse:
    current = recruitment_of(study).options.get("project")
    try:
        form = ProjectForm(audience.list_projects(prolific_of(study)), current, request.POST or None)
    except UserError as error:
        return _back_with(request, study, error)
    if form.is_valid():
        with refusals_on(form, "project"):
            publishing.choose_project(study, form.chosen())
            messages.success(request, f"The study will be filed in {form.chosen().title}.")
            return redirect("payments:recruiting", study.pk)
    return render(request, "payments/project.html", {"study": study, "tab": "recruiting", "form": form})


def _back_with(request: SignedInRequest, study: Study, error: UserError) -> HttpResponse:
    """These pages cannot be drawn without Prolific's answer."""
    messages.error(request, str(error))
    return turn_away(request, reverse("payments:recruiting", args=[study.pk]))


@study_view
def filters(request: SignedInRequest, study: Study) -> HttpResponse:
    if "remove" in request.POST:
        removed = publishing.set_filter(study, request.POST["remove"], None)
        report(request, removed, "The filter was removed.", "That filter had already been removed.")
        return redirect("payments:recruiting", study.pk)
    try:
        publishing.require_unpublished(study)
        return _add_filter(request, study)
    except UserError as error:
        return _back_with(request, study, error)


def _add_filter(request: SignedInRequest, study: Study) -> HttpResponse:
    prolific = prolific_of(study)
    key = f"prolific-filters:{prolific.listing.token}:{prolific.workspace}"
    available = cache.get_or_set(key, lambda: audience.list_filters(prolific), FILTER_LIST_SECONDS) or []
    if "filter" not in request.GET:
        return render(
            request, "payments/filters.html", {"study": study, "tab": "recruiting", "filters": available}
        )
    chosen = next((each for each in available if each.id == request.GET["filter"]), None)
    if chosen is None:
        raise Http404
    form = FilterForm(chosen, request.POST or None)
    if not form.is_valid():
        return render(request, "payments/filters.html", {"study": study, "tab": "recruiting", "form": form})
    publishing.set_filter(study, chosen.id, form.chosen())
    messages.success(request, f"The filter on “{chosen.title}” is saved.")
    count = audience.count_eligible(prolific_of(study))
    messages.info(
        request, f"{f'{count:,}' if count else 'Fewer than 25'} people on Prolific pass these filters."
    )
    return redirect("payments:recruiting", study.pk)


@public
@csrf_exempt
@require_POST
def event(request: HttpRequest, workspace: str) -> HttpResponse:
    try:
        return HttpResponse(status=204 if webhooks.receive(workspace, request.headers, request.body) else 403)
    except PlatformError:
        return HttpResponse(status=503)
