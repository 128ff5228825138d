"""`python -m tests.turnloom.faults`: the drill, in a process whose Django uses the drill's own servers."""

import json
import sys

from tests.turnloom.faults.machines import running_lab, small_disk
from turnloom_core.foundation.startup import open_site

with small_disk() as disk:
    if disk is None:
        sys.exit("The drill mounts a small disk to fill, which takes root on Linux.")
    with running_lab(disk) as lab:
        open_site()
        from tests.turnloom.faults import drill

        print(json.dumps(drill.run(lab)))
