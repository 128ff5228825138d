from dataclasses import dataclass
from typing import Literal

from django.db.models import Q, Sum

from corpora.models import CorpusVersion
from corpora.pipelines import pipeline_signature
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs.models import UNFINISHED


@dataclass(frozen=True)
class TaggingStatus:
    state: Literal["tagged", "working", "stopped"]
    detail: str
    percent: int = 0


def tagging_status(version: CorpusVersion) -> TaggingStatus:
    """How far tagging has come, or why it stopped."""
    job = version.tagging_job
    planning = job is not None and not job.is_finished
    try:
        signature = pipeline_signature(version.corpus.pipeline)
    except UserError as missing:
        return _tagged(version) if version.tagged_at else TaggingStatus("stopped", str(missing))
    if version.tagged_with == signature:
        return _tagged(version)
    chunks = version.corpus.tag_chunks.filter(tagged_with=signature)
    words = chunks.aggregate(all=Sum("words", default=0), tagged=Sum("words", filter=Q(done=True), default=0))
    percent = 100 * words["tagged"] // max(words["all"], 1)
    if planning or chunks.filter(done=False, job__state__in=UNFINISHED).exists():
        return TaggingStatus("working", f"{percent}% tagged; the site's workers do the rest.", percent)
    if error := chunks.filter(done=False, job__error__gt="").values_list("job__error", flat=True).first():
        return TaggingStatus("stopped", error, percent)
    if job and job.error:
        return TaggingStatus("stopped", job.error, percent)
    return _tagged(version) if version.tagged_at else TaggingStatus("stopped", "Tagging was not finished.")


def _tagged(version: CorpusVersion) -> TaggingStatus:
    return TaggingStatus("tagged", version.tagged_with, 100)
