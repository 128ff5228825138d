"""This app's jobs. Most are written beside their work, and imported here so that workers know them."""
# ruff: noqa: F401

from corpora.erasure.erasing import finish_erasures, resume_erasures
from corpora.erasure.uploads import filter_uploads
from corpora.explore.analysis import analyse
from corpora.importing.adding import clean_corpus
from corpora.importing.uploads import discard_abandoned, import_upload, preview_upload
from corpora.releases.archives import build_release
from corpora.storage import folders
from corpora.tagging.chunks import tag_chunk, tag_version
from corpora.versions.pruning import clear_versions, prune
from turnloom_core.jobs.registry import periodic
from turnloom_core.jobs.running import Run


@periodic(seconds=900)
def tidy_storage(run: Run) -> None:
    resume_erasures()
    discard_abandoned()
    prune()
    folders.sweep()
