"""A published report, for anyone who has its link."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from modeling.models import Report
from modeling.reports import publishing
from modeling.views.reports import replay_context
from turnloom_core.accounts.access import public


@public
@never_cache  # Revoking the link must take effect at once.
def dashboard(request: HttpRequest, key: str) -> HttpResponse:
    report = get_object_or_404(Report, public_key=key)
    readable = publishing.readable_by_link(report)
    context = {
        "report": report,
        "content": publishing.content_for(report, readable),
        "has_replays": publishing.replays_for(report, readable).exists(),
    }
    return render(request, "modeling/public.html", context)


@public
@never_cache
def replay(request: HttpRequest, key: str) -> HttpResponse:
    report = get_object_or_404(Report.objects.defer("content"), public_key=key)
    context = replay_context(request, publishing.replays_for(report, publishing.readable_by_link(report)))
    return render(request, "modeling/public.html", {**context, "report": report, "has_replays": True})
