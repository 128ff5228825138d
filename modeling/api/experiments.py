from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from modeling.access import readable_by
from modeling.api.references import visible_version
from modeling.models import Report
from modeling.reports import downloads, publishing
from modeling.running import runs
from modeling.running.launching import launch, with_other_corpora
from turnloom_core.accounts.access import SignedInRequest, TokenAuth, managed
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.web import public_url

router = Router(auth=TokenAuth(Role.RESEARCHER), tags=["experiments"])


class ExperimentIn(Schema):
    experiment: str = Field(description="A built-in experiment, such as `domains` or `recipes`.")
    corpora: list[str] = Field([], max_length=100, description="Names, the target first.")
    options: dict[str, Any] = {}
    title: str = Field("", max_length=200)


class ExperimentOut(Schema):
    id: int
    title: str
    state: Report.State
    label: str = Field(description="Says so if any of its text is simulated or model-written.")
    signature: str
    finding: str
    error: str
    started_at: datetime


class TableOut(Schema):
    title: str
    finding: str
    rows: list[dict[str, Any]]


class ReportOut(ExperimentOut):
    percent: int
    failures: list[str]
    public_url: str | None
    notes: list[str] = []
    sections: list[TableOut] = []
    results: list[dict[str, Any]] = []


class LinkIn(Schema):
    with_text: bool = False


@router.get("/experiments", response=list[ExperimentOut])
@paginate
def list_experiments(request: SignedInRequest) -> QuerySet[Report]:
    return Report.objects.visible_to(request.user).defer("content", "design").order_by("-pk")


@router.post("/experiments", response={202: ReportOut})
def start_experiment(request: SignedInRequest, wanted: ExperimentIn) -> Status:
    """Then poll the experiment until its state is no longer `running`."""
    named = [visible_version(name, request.user) for name in wanted.corpora]
    versions = with_other_corpora(wanted.experiment, named, request.user)
    report = launch(wanted.experiment, versions, request.user, wanted.options, title=wanted.title)
    return Status(202, get_experiment(request, report.pk))


@router.get("/experiments/{int:report_id}", response=ReportOut)
def get_experiment(request: SignedInRequest, report_id: int) -> dict[str, Any]:
    report = _report(request, report_id)
    answer = {
        **vars(report),
        "percent": 100 if report.state == Report.State.DONE else runs.progress_of(report).percent,
        "failures": runs.failures(report),
        "public_url": public_url(request, report.public_path) if report.public_key else None,
    }
    if content := publishing.content_for(report, readable_by(request.user)):
        tables = [{"title": p.title, "finding": p.finding, "rows": p.records} for p in content.sections]
        answer |= {"notes": content.notes, "sections": tables, "results": content.results.records}
    return answer


@router.post("/experiments/{int:report_id}/cancel", response=ReportOut)
def cancel_experiment(request: SignedInRequest, report_id: int) -> dict[str, Any]:
    runs.cancel(managed(request, _report(request, report_id)), request.user)
    return get_experiment(request, report_id)


@router.put("/experiments/{int:report_id}/link", response=ReportOut)
def publish_experiment(request: SignedInRequest, report_id: int, link: LinkIn) -> dict[str, Any]:
    publishing.publish(managed(request, _report(request, report_id)), request.user, with_text=link.with_text)
    return get_experiment(request, report_id)


@router.delete("/experiments/{int:report_id}/link", response=ReportOut)
def unpublish_experiment(request: SignedInRequest, report_id: int) -> dict[str, Any]:
    publishing.unpublish(managed(request, _report(request, report_id)), request.user)
    return get_experiment(request, report_id)


@router.get("/experiments/{int:report_id}/download", auth=TokenAuth(Role.ADMIN))
def download_experiment(
    request: SignedInRequest, report_id: int, format: Literal["zip", "html", "csv"] = "zip"
) -> HttpResponseBase:
    return downloads.download_report(_report(request, report_id), format, request.user)


def _report(request: SignedInRequest, report_id: int) -> Report:
    return get_object_or_404(Report.objects.visible_to(request.user), pk=report_id)
