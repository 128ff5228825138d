from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.web import page_of
from turnloom_core.jobs import queue
from turnloom_core.jobs.models import Job, State


@role_required(Role.RESEARCHER)
def job_list(request: SignedInRequest) -> HttpResponse:
    # Upkeep is listed only when it needs someone's attention.
    jobs = Job.objects.visible_to(request.user).exclude(title="", error="").order_by("-pk")
    return render(request, "jobs/list.html", {"page": page_of(request, jobs.select_related("owner"))})


@role_required(Role.RESEARCHER)
def job_page(request: SignedInRequest, pk: int) -> HttpResponse:
    """Shows progress, then goes on to the `url` in the job's result, if it has one."""
    job = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    if job.state == State.DONE and isinstance(job.result, dict) and "url" in job.result:
        return redirect(job.result["url"])
    return render(request, "jobs/job.html", {"job": job})


@role_required(Role.RESEARCHER)
def progress(request: SignedInRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    if job.is_finished:
        return HttpResponseClientRefresh()
    # A colleague's job shows on shared pages. Its note may name files, so only the bar is theirs to see.
    return render(request, "jobs/progress.html", {"job": job})


@role_required(Role.RESEARCHER)
@require_POST
def cancel(request: SignedInRequest, pk: int) -> HttpResponse:
    if queue.cancel(get_object_or_404(Job.objects.visible_to(request.user), pk=pk)):
        messages.success(request, "The job was cancelled.")
    else:
        messages.warning(request, "Nothing was cancelled, because the job had already ended.")
    return redirect("jobs:job", pk)
