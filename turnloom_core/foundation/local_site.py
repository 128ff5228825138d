"""A real `turnloom serve` on a free loopback port, for rehearsals, benchmarks and tests."""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.parent_process import child_environment

# -P keeps a user's own folder called `corpora` or `jobs` from shadowing ours.
PYTHON = [sys.executable, "-P"]
TURNLOOM = [*PYTHON, "-m", "turnloom"]


@dataclass(frozen=True)
class LocalSite:
    url: str
    process: subprocess.Popen[str]


@contextmanager
def local_site(*options: str, env: Mapping[str, str] | None = None) -> Iterator[LocalSite]:
    """Pass `--no-workers` for the pages alone."""
    command = [*TURNLOOM, "serve", "--port", "0", *options]
    # Without a public address the site answers plain HTTP on loopback.
    environment = {**child_environment(), "TURNLOOM_URL": "", **(env or {})}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout
            announcement = process.stdout.readline()
            if not announcement:
                raise UserError("The site did not start; its own message is above.")
            yield LocalSite(announcement.split()[-1], process)
        finally:
            process.terminate()
