"""A real worker process, killed with SIGKILL while the platform holds its payment request."""

import subprocess
import sys
import time

from collection.recruiters.stand_ins.faults import Fault
from collection.recruiters.stand_ins.server import StandIn
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.lifeline import child_environment, end_with_parent
from turnloom_core.foundation.local_site import PYTHON
from turnloom_core.foundation.startup import open_site


def kill_in_mid_payment(study_id: int, stand_in: StandIn, fault: Fault = Fault.TIME_OUT_AFTER) -> None:
    """The study must have a bonus that is ready to be sent."""
    from turnloom_core.jobs.queue import hand_back_jobs_of

    stand_in.faults.hanging.clear()
    stand_in.faults.plan(stand_in.pays_bonus, fault)
    with subprocess.Popen([*PYTHON, "-m", __name__, str(study_id)], env=child_environment()) as worker:
        try:
            while not stand_in.faults.hanging.wait(0.05):
                if worker.poll() is not None:
                    raise UserError("The rehearsal's worker ended before it sent a payment.")
        finally:
            worker.kill()
    hand_back_jobs_of(worker.pid, crashed=True)
    stand_in.faults.injected["worker killed in mid-payment"] += 1


def _work(study_id: int) -> None:
    end_with_parent()
    open_site()
    from collection.payments.tasks import sync_now

    for _ in range(20):
        sync_now(study_id)
        time.sleep(0.1)


if __name__ == "__main__":
    _work(int(sys.argv[1]))
