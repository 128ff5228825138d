"""Registers this app's jobs, which stand beside the work they do."""

from corpora.erasure.erasing import resume_erasures
from corpora.importing import uploads
from corpora.releases import archives  # noqa: F401
from corpora.versions import folders, pruning
from turnloom_core.jobs.registry import periodic
from turnloom_core.jobs.running import Run


@periodic(seconds=900)
def tidy_storage(run: Run) -> None:
    resume_erasures()
    uploads.discard_abandoned()
    pruning.prune()
    folders.sweep()
