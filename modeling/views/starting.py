"""Choosing an experiment and starting it."""

from datetime import datetime

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from corpora.models import Corpus
from modeling.experiments.definition import experiment_names, find_definition
from modeling.models import Report
from modeling.running.launching import compare_models, launch_once
from modeling.views.forms import ExperimentForm
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.forms.refusals import refusals_on

FIRST_OFFERED = ("comparison", "recipes", "learning-curve", "domains")


@role_required(Role.RESEARCHER)
def choose(request: SignedInRequest) -> HttpResponse:
    names = dict.fromkeys([*FIRST_OFFERED, *experiment_names()])
    context = {
        "experiments": [(name, find_definition(name)) for name in names],
        "has_corpora": Corpus.objects.visible_to(request.user).exists(),
    }
    return render(request, "modeling/choose.html", context)


@role_required(Role.RESEARCHER)
def start(request: SignedInRequest, name: str) -> HttpResponse:
    if name not in experiment_names():
        raise Http404
    form = ExperimentForm(
        name, request.user, request.POST or None, initial={"target": request.GET.get("corpus")}
    )
    if form.is_valid():
        with refusals_on(form):
            asked_at, title = timezone.now(), form.cleaned_data["title"]
            report = launch_once(name, form.versions(), request.user, form.options(), title)
            return _to_report(request, report, asked_at)
    return render(request, "modeling/start.html", {"form": form})


@role_required(Role.RESEARCHER)
@require_POST
def compare(request: SignedInRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus.objects.visible_to(request.user), pk=corpus_id)
    asked_at = timezone.now()
    return _to_report(request, compare_models(corpus, request.user), asked_at)


def _to_report(request: SignedInRequest, report: Report, asked_at: datetime) -> HttpResponse:
    if report.started_at >= asked_at:
        messages.success(request, "Started. You can leave this page and come back.")
    else:
        messages.info(request, "You had started this already, on the same text. This is its report.")
    return redirect(report)
