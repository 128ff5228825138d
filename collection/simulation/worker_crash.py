"""A real worker process, killed with SIGKILL while the platform holds its payment request."""

import subprocess
import sys
import time

from collection.simulation.fakes.faults import Fault
from collection.simulation.fakes.server import FakePlatform
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.local_site import PYTHON
from turnloom_core.foundation.parent_process import child_environment, exit_with_parent
from turnloom_core.foundation.startup import open_site


def kill_worker_during_payment(
    study_id: int, fake: FakePlatform, fault: Fault = Fault.TIME_OUT_AFTER
) -> None:
    """The study must have a bonus that is ready to be sent."""
    from turnloom_core.jobs.queue import requeue_jobs_of

    fake.faults.hanging.clear()
    fake.faults.plan(fake.pays_bonus, fault)
    with subprocess.Popen([*PYTHON, "-m", __name__, str(study_id)], env=child_environment()) as worker:
        try:
            while not fake.faults.hanging.wait(0.05):
                if worker.poll() is not None:
                    raise UserError("The simulation's worker ended before it sent a payment.")
        finally:
            worker.kill()
    requeue_jobs_of(worker.pid, crashed=True)
    fake.faults.injected["worker killed in mid-payment"] += 1


if __name__ == "__main__":
    exit_with_parent()
    open_site()
    from collection.models import Study
    from collection.simulation.connecting import sync_now

    for _ in range(20):
        sync_now(Study.objects.get(pk=sys.argv[1]))
        time.sleep(0.1)
