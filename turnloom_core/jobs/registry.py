"""The kinds of job. An app declares its own in its `tasks.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Literal

from django.utils.module_loading import autodiscover_modules

# No worker serves "command": such a job runs a user's code, so only the command that queued it runs it.
Queue = Literal["quick", "heavy", "command"]
Work = Callable[..., Any]


@dataclass(frozen=True)
class Kind:
    name: str
    work: Work
    queue: Queue
    priority: int = 0
    every: timedelta | None = None


_KINDS: dict[str, Kind] = {}


def job(name: str, *, queue: Queue = "heavy", priority: int = 0) -> Callable[[Work], Kind]:
    """Declare `def work(run: Run, **arguments)`, which must be safe to run twice.

    What it returns, as JSON, becomes the job's result; one that uses `run.finishing` passes it there instead.
    A UserError fails the job with that message; an outage is waited out; any other error is retried a few
    times. Higher priorities start first.
    """
    return lambda work: _register(Kind(name, work, queue, priority))


def periodic(*, seconds: float, queue: Queue = "quick") -> Callable[[Work], Kind]:
    """Declare `def work(run: Run)`, run again `seconds` after it ends, by one worker at a time."""
    every = timedelta(seconds=seconds)
    return lambda work: _register(Kind(f"{work.__module__}.{work.__name__}", work, queue, every=every))


def kinds() -> dict[str, Kind]:
    _import_tasks()
    return _KINDS


@cache
def _import_tasks() -> None:
    autodiscover_modules("tasks")


def _register(kind: Kind) -> Kind:
    _KINDS[kind.name] = kind
    return kind
