"""Folders on this host in which a long training keeps its state, to resume after a kill or a cancel."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from corpora.models import CorpusVersion
from turnloom_core.foundation.home import home

KEPT_SECONDS = 7 * 24 * 3600


def folder_for(training_key: str, versions: set[CorpusVersion]) -> Path:
    return _root() / "-".join([training_key, *sorted(str(version.pk) for version in versions)])


def sweep() -> None:
    """Deletes the checkpoints that learnt from withdrawn text, and those unused for a week."""
    for folder in _root().glob("*"):
        revoked = CorpusVersion.objects.filter(pk__in=folder.name.split("-")[1:]).exclude(revoked_at=None)
        with suppress(FileNotFoundError):  # Its training has just ended.
            if revoked.exists() or folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder)


def _root() -> Path:
    return home() / "checkpoints" / "cells"
