from django.http import HttpResponse

from corpora.cleaning import PROFILES
from corpora.explore.analysis import figures_of, neighbours
from corpora.explore.charts import charts_of
from corpora.models import Corpus, CorpusVersion
from corpora.search.stored import concordance
from corpora.storage.versions import VersionFiles
from corpora.versions.creating import current_versions
from corpora.views import show, with_text
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.web import page_of

MAX_NEIGHBOURS = 20
LINES_PER_PAGE = 50


@role_required(Role.RESEARCHER)
@with_text
def cleaning(request: SignedInRequest, version: CorpusVersion) -> HttpResponse:
    steps = VersionFiles(version).cleaning_report
    removed = sum(step["words_removed"] for step in steps)
    return show(
        request,
        "cleaning",
        version.corpus,
        version,
        steps=steps,
        removed=removed,
        removed_share=removed / (removed + version.words) if removed > 0 else 0,
        profiles=PROFILES,
    )


@role_required(Role.RESEARCHER)
@with_text
def explore(request: SignedInRequest, version: CorpusVersion) -> HttpResponse:
    figures = figures_of(version)
    others = current_versions(Corpus.objects.visible_to(request.user).exclude(pk=version.corpus_id))
    return show(
        request,
        "explore",
        version.corpus,
        version,
        figures=figures,
        neighbours=neighbours(version, others.order_by("-pk")[:MAX_NEIGHBOURS]),
        charts=charts_of(figures, version.tag_counts),
    )


@role_required(Role.RESEARCHER)
@with_text
def search(request: SignedInRequest, version: CorpusVersion) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    try:
        page = page_of(request, concordance(version, query), LINES_PER_PAGE) if query else None
    except UserError as error:
        return show(request, "search", version.corpus, version, query=query, error=error)
    per_million = page and 1e6 * page.paginator.count / version.words
    return show(request, "search", version.corpus, version, query=query, page=page, per_million=per_million)
