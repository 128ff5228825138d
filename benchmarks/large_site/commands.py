"""Whole processes: commands that look something up, and those that go through all the data."""

import os
import subprocess
import tempfile
import time

from benchmarks.large_site.timing import Timing
from turnloom_core.foundation.local_site import TURNLOOM

LOOK_UPS = [
    "corpus list",
    "corpus versions transcripts",
    "corpus stats transcripts --vocabulary",
    "corpus search transcripts garden",
    "experiment list",
    "model show dialogues-kneser-ney",
    "predict dialogues-kneser-ney the",
]
WHOLE_DATA = [
    "corpus export transcripts --format text -o all.txt",
    "corpus export transcripts --format jsonl -o all.jsonl",
    "train kneser-ney --train transcripts -o all.lm",
    "evaluate all.lm --test transcripts",
    "model export all.lm --format arpa -o all.arpa",
    "backup site.zip",
]
INTO_AN_EMPTY_SITE = ["restore site.zip"]


def time_command(command: str, folder: str, **env: str) -> Timing:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = time.perf_counter()
    process = subprocess.Popen([*TURNLOOM, *command.split()], cwd=folder, env=os.environ | env, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"`turnloom {command}` failed"
    return Timing(time.perf_counter() - started, megabytes=usage.ru_maxrss / 1024)


def time_look_ups() -> dict[str, Timing]:
    return {f"turnloom {each}": min(time_command(each, ".") for _ in range(3)) for each in LOOK_UPS}


def time_whole_data() -> dict[str, Timing]:
    with tempfile.TemporaryDirectory() as folder:
        timings = {each: time_command(each, folder) for each in WHOLE_DATA}
        empty = {"TURNLOOM_HOME": f"{folder}/empty", "DATABASE_URL": ""}
        return timings | {each: time_command(each, folder, **empty) for each in INTO_AN_EMPTY_SITE}
