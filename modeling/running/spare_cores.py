"""Extra processes that run a command's jobs on spare cores. Threads would wait for each other's GIL."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db.models import Sum

from corpora.arrays.threads import core_count
from modeling.experiments.designs import plan_of
from modeling.lm.neural.extra import has_network
from modeling.models import Report
from turnloom_core.foundation.local_site import TURNLOOM
from turnloom_core.foundation.parent_process import child_environment
from turnloom_core.jobs.queue import requeue_jobs_of

MAX_PROCESSES = 4  # Each may hold a gigabyte of texts and models.
WEIGHT_WORTH_A_PROCESS = 10_000_000  # About five seconds, or twice what it takes to start one.


@contextmanager
def working_on(report: Report) -> Iterator[None]:
    """Keeps the processes running inside the block. The report's jobs must have been planned."""
    command = [*TURNLOOM, "experiment", "take-jobs", str(report.pk)]
    with ExitStack() as stack:
        for _ in range(processes_for(report) - 1):
            # In a session of its own, so that Ctrl-C reaches only the command.
            child = subprocess.Popen(command, env=child_environment(), start_new_session=True)
            stack.callback(requeue_jobs_of, child.pid, crashed=False)
            stack.enter_context(child)
            stack.callback(child.kill)
        yield


def processes_for(report: Report) -> int:
    """As many as can each have whole groups of jobs, or one for a network, which uses every core."""
    groups = [weight for _, weight in report.steps.values_list("job__group").annotate(Sum("weight"))]
    shares = int(sum(groups) / max([*groups, WEIGHT_WORTH_A_PROCESS]))
    if shares < 2 or any(has_network(cell.recipe) for cell in plan_of(report).cells):
        return 1
    return min(shares, core_count(), MAX_PROCESSES)
