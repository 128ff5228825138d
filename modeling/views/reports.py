"""A researcher's reports: the list, each dashboard, and what can be done with it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from modeling.access import closed_sources, readable_by
from modeling.models import Replay, Report
from modeling.reports import downloads, publishing
from modeling.reports.replays import ReplayFiles
from modeling.running import runs
from turnloom_core.accounts.access import SignedInRequest, managed, role_required
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.shown import Shown
from turnloom_core.foundation.web import page_of, public_url


class LinkForm(forms.Form):
    with_text = forms.BooleanField(
        required=False,
        label="Also show corpus text",
        help_text="The replay of every test document, the words that cost most and the names of topics. "
        "Check that consent and licence allow it.",
    )


@role_required(Role.RESEARCHER)
def report_list(request: SignedInRequest) -> HttpResponse:
    reports = Report.objects.visible_to(request.user).defer("content", "design").select_related("owner")
    return render(
        request, "modeling/reports.html", {"page": page_of(request, reports.order_by("-started_at"))}
    )


@role_required(Role.RESEARCHER)
def dashboard(request: SignedInRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    context = {
        **_heading(request, report),
        "content": publishing.content_for(report, readable_by(request.user)),
        "closed": closed_sources(report, readable_by(request.user)),
        "progress": runs.progress_of(report) if report.state == Report.State.RUNNING else None,
        "downloads": request.user.is_admin,
    }
    return render(request, "modeling/report.html", context)


@role_required(Role.RESEARCHER)
def progress(request: SignedInRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(Report.objects.visible_to(request.user).defer("content", "design"), pk=pk)
    if report.state != Report.State.RUNNING:
        return HttpResponseClientRefresh()
    return render(request, "modeling/progress.html", {"report": report, "progress": runs.progress_of(report)})


@role_required(Role.RESEARCHER)
def replay(request: SignedInRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    context = replay_context(request, publishing.replays_for(report, readable_by(request.user)))
    return render(request, "modeling/replay.html", {**_heading(request, report), **context, "tab": "replay"})


@role_required(Role.RESEARCHER)
def link(request: SignedInRequest, pk: int) -> HttpResponse:
    report = managed(request, _report(request, pk))
    form = LinkForm(
        request.POST if request.method == "POST" else None, initial={"with_text": report.public_text}
    )
    if "revoke" in request.POST:
        publishing.unpublish(report, request.user)
        messages.success(request, "The link no longer works.")
        return redirect("modeling:link", pk)
    if form.is_valid():
        with refusals_on(form, "with_text"):
            with_text = form.cleaned_data["with_text"]
            publishing.publish(report, request.user, with_text=with_text, shown=Shown.sent(request.POST))
            extent = "with" if with_text else "without"
            messages.success(request, f"Anyone with the link can now see this report, {extent} corpus text.")
            return redirect("modeling:link", pk)
    obstacle = report.public_text and publishing.obstacle_to_text(report, report.published_by)
    context = {**_heading(request, report), "tab": "link", "form": form, "obstacle": obstacle}
    return render(request, "modeling/link.html", context)


@role_required(Role.RESEARCHER)
@require_POST
def cancel(request: SignedInRequest, pk: int) -> HttpResponse:
    if runs.cancel(managed(request, _report(request, pk)), request.user):
        messages.success(request, "Cancelled.")
    else:
        messages.info(request, "It had ended already, so there was nothing to cancel.")
    return redirect("modeling:report", pk)


@role_required(Role.RESEARCHER)
@require_POST
def resume(request: SignedInRequest, pk: int) -> HttpResponse:
    runs.resume(managed(request, _report(request, pk)), request.user)
    messages.success(request, "The rest is being measured.")
    return redirect("modeling:report", pk)


@role_required(Role.RESEARCHER)
def delete(request: SignedInRequest, pk: int) -> HttpResponse:
    report = managed(request, _report(request, pk))
    if request.method != "POST":
        return render(request, "modeling/report_delete.html", {"report": report})
    Shown.sent(request.POST).check(public_link="on" if report.public_key else "off")
    runs.delete(report, request.user)
    messages.success(request, "The report is deleted.")
    return redirect("modeling:reports")


@role_required(Role.ADMIN)
def download(request: SignedInRequest, pk: int, kind: str) -> HttpResponseBase:
    return downloads.download_report(_report(request, pk), kind, request.user)


@role_required(Role.ADMIN)
def section_download(request: SignedInRequest, pk: int, slug: str, kind: str) -> HttpResponseBase:
    return downloads.download_section(_report(request, pk), slug, kind, request.user)


def replay_context(request: HttpRequest, replays: QuerySet[Replay]) -> dict[str, Any]:
    """The document that `?corpus=`, `?model=` and `?page=` ask for."""
    choices = list(replays.select_related("version__corpus").order_by("pk"))
    if not choices:
        raise Http404
    replay = next((each for each in choices if str(each.version_id) == request.GET.get("corpus")), choices[0])
    model = next((at for at, name in enumerate(replay.names) if name == request.GET.get("model")), 0)
    recording = ReplayFiles(replay)
    page = page_of(request, range(recording.text.document_count), 1)
    typed_documents = recording.typed_documents(page.number - 1)
    return {
        "choices": choices,
        "replay": replay,
        "model": replay.names[model],
        "page": page,
        "typing": typed_documents[model],
        "totals": list(zip(replay.names, typed_documents, strict=True)),
    }


def _report(request: SignedInRequest, pk: int) -> Report:
    return get_object_or_404(Report.objects.visible_to(request.user), pk=pk)


def _heading(request: SignedInRequest, report: Report) -> dict[str, object]:
    return {
        "report": report,
        "manages": report.is_managed_by(request.user),
        "has_replays": publishing.replays_for(report, readable_by(request.user)).exists(),
        "public_url": report.public_key and public_url(request, report.public_path),
        "withdrawn": report.versions.exclude(revoked_at=None).exists(),
    }
