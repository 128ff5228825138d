"""The experiment `domains` with one worker and with two, each held to one core.

python -m benchmarks.workers DATA/corpora
python -m tests.services python -m benchmarks.workers DATA/corpora --lab

With --lab it uses the empty PostgreSQL, Redis and S3 that the environment names, and workers share no disk.
The time runs from the launch to the published report. Each run has new workers, which have drawn one small
report before it and fetched none of the large corpora. Linux only, for the pinning.
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.domains import CORPORA
from benchmarks.scratch_site import SERVICES, scratch_site
from turnloom_core.foundation.local_site import TURNLOOM
from turnloom_core.foundation.parent_process import child_environment


def run_domains(versions: list[Any], **options: Any) -> Any:
    from modeling.running.launching import launch

    report = launch("domains", versions, None, options, fresh=True)
    while report.state == "running":
        time.sleep(0.5)
        report.refresh_from_db(fields=["state"])
    report.refresh_from_db()
    assert report.state == "done" and not report.content["incomplete"], report.error
    return report


def start_worker(stack: ExitStack, core: int, own_disk: bool) -> int:
    home = {"TURNLOOM_HOME": stack.enter_context(tempfile.TemporaryDirectory())} if own_disk else {}
    # Kernels and libraries start as many threads as the process has cores.
    command = ["taskset", "--cpu-list", str(core), *TURNLOOM, "worker"]
    worker = stack.enter_context(subprocess.Popen(command, env=child_environment() | home))
    stack.callback(worker.kill)
    return worker.pid


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def timed_run(versions: list[Any], cores: list[int], own_disks: bool) -> tuple[Any, list[float]]:
    """The report, and the CPU time that each worker spent on it."""
    from turnloom_core.jobs.models import Job

    with ExitStack() as stack:
        pids = [start_worker(stack, core, own_disks) for core in cores]
        drawn = Job.objects.filter(name="experiment.publish")
        while not all(drawn.filter(worker__endswith=f":{pid}").exists() for pid in pids):
            run_domains(versions[:2], folds=2)
        before = list(map(cpu_seconds, pids))
        report = run_domains(versions)
        return report, [cpu_seconds(pid) - start for pid, start in zip(pids, before, strict=True)]


def compare(folder: Path, own_disks: bool) -> None:
    from corpora.importing.adding import ImportRequest, import_files
    from turnloom_core.jobs import queue
    from turnloom_core.jobs.models import Job

    assert not Job.objects.exists(), "this needs an empty database"
    versions = [
        import_files([folder / source], ImportRequest(name=name), None, lambda *_: None).version
        for name, source in CORPORA.items()
    ]
    for tagging in Job.objects.unfinished():
        queue.cancel(tagging)
    print("| workers | time | speed-up | planning | drawing | CPU time of each |\n|--:|--:|--:|--:|--:|--:|")
    times, results = [], []
    for count in (1, 2):
        report, busy = timed_run(versions, sorted(os.sched_getaffinity(0))[:count], own_disks)
        results.append(report.content["results"]["rows"])
        assert results[-1] == results[0], "the figures depend on the number of workers"
        times.append((report.published_at - report.started_at).total_seconds())
        serial = [report.steps.get(kind=kind).job for kind in ("plan", "publish")]
        steps = " | ".join(f"{(job.finished_at - job.started_at).total_seconds():.1f} s" for job in serial)
        each = ", ".join(f"{seconds:.1f} s" for seconds in busy)
        print(f"| {count} | {times[-1]:.1f} s | {times[0] / times[-1]:.2f} | {steps} | {each} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--lab", action="store_true")
    options = parser.parse_args()
    if options.lab and not all(map(os.environ.get, SERVICES)):
        parser.error(f"--lab needs {', '.join(SERVICES)}")
    with scratch_site(keep_services=options.lab):
        compare(options.corpora, options.lab)


if __name__ == "__main__":
    main()
