"""The home page: where this person's work stands, and what to do next."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from collection.models import Dialogue, Study
from collection.payments.alerts import alerts_for_studies
from corpora.models import Corpus, having_text
from modeling.models import ModelGroup, Report
from turnloom_core.accounts.access import public
from turnloom_core.accounts.models import User
from turnloom_core.jobs.models import Job

SHOWN = 4
STUDIES_LOOKED_AT = 50


@dataclass(frozen=True)
class NextAction:
    heading: str
    why: str
    button: str
    url: str


@public
def home(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not user.is_authenticated:
        return render(request, "turnloom/welcome.html", {"is_new": not User.objects.exists()})
    if not user.is_researcher:
        return redirect("review:studies")
    studies = list(Study.objects.visible_to(user)[:STUDIES_LOOKED_AT])
    corpora = list(having_text(Corpus.objects.visible_to(user)).order_by("-pk")[:SHOWN])
    finished = Report.objects.visible_to(user).filter(published_at__isnull=False)
    reports = list(finished.defer("content").order_by("-published_at")[:SHOWN])
    context = {
        "alerts": alerts_for_studies(Study.objects.visible_to(user)),
        "next": _next_for_studies(studies) or _next_for_corpora(user, studies, corpora, reports),
        "studies": [(study, study.count(Dialogue.State.ACCEPTED)) for study in studies[:SHOWN]],
        "corpora": corpora,
        "reports": reports,
        "jobs": Job.objects.visible_to(user).unfinished().exclude(title="").order_by("pk")[:SHOWN],
    }
    return render(request, "turnloom/home.html", context)


def _next_for_studies(studies: list[Study]) -> NextAction | None:
    for study in studies:
        page = study.get_absolute_url()
        if study.paused_by == Study.Pause.ROUND:
            return NextAction(
                f"“{study}” has finished a round",
                "Look it over, then start the next.",
                "Open the study",
                page,
            )
        if waiting := study.count(Dialogue.State.FINISHED):
            heading = f"Review {waiting:,} dialogue{pluralize(waiting)} of “{study}”"
            why = "Only accepted dialogues enter the corpus."
            return NextAction(heading, why, "Review", reverse("review:overview", args=[study.pk]))
        if study.state == Study.State.DRAFT:
            return NextAction(
                f"“{study}” is still a draft", "Check its forecast and preview it.", "Open the draft", page
            )
    return None


def _next_for_corpora(
    user: User, studies: list[Study], corpora: list[Corpus], reports: list[Report]
) -> NextAction:
    if not corpora and studies:
        study, page = studies[0], studies[0].get_absolute_url()
        if study.status != Study.State.OPEN and study.count(Dialogue.State.ACCEPTED):
            why = "Its accepted dialogues are ready to train on."
            return NextAction(f"Make a corpus of “{study}”", why, "Open the study", page)
        why = "Hand out its link. Accepted dialogues become a corpus."
        return NextAction(f"Bring people to “{study}”", why, "Open the study", page)
    if not corpora:
        why = "People write dialogues one turn each, from a link that you hand out."
        return NextAction("Create your first study", why, "New study", reverse("collection:study_new"))
    if not reports:
        why = "See how many keystrokes a model of it saves."
        return NextAction(f"Train on “{corpora[0]}”", why, "Open the corpus", corpora[0].get_absolute_url())
    if not ModelGroup.objects.visible_to(user).exists():
        why = "Models are retrained as a corpus grows, and served to keyboards."
        return NextAction("Keep models up to date", why, "Follow a corpus", reverse("modeling:group_new"))
    why = "Type with two of them side by side."
    return NextAction("Try your models", why, "Open the playground", reverse("modeling:playground"))
