"""An empty site for a benchmark and the processes that it starts."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turnloom_core.foundation.startup import open_site

SERVICES = ["DATABASE_URL", "TURNLOOM_S3_BUCKET", "CELERY_BROKER_URL"]


@contextmanager
def scratch_site(*, keep_services: bool = False) -> Iterator[Path]:
    """Opens it and gives a folder beside it. Unless asked, it is never the site that the shell names."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            {} if keep_services else dict.fromkeys(SERVICES, ""), TURNLOOM_HOME=f"{folder}/home"
        )
        open_site()
        yield Path(folder)
