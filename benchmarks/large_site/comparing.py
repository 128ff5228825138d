"""Every page, GET route, study action and command, on a small site and on a large one.

python -m benchmarks.large_site FOLDER [--postgresql] [--whole-data]

The first run builds both sites in FOLDER, which takes some minutes and 2 GB; later runs reuse them.
Pages are called in one process, with the files in the system's cache.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.large_site.commands import time_look_ups, time_whole_data
from benchmarks.large_site.timing import Timing
from tests.services import postgres_program, running_services
from turnloom_core.foundation.local_site import TURNLOOM
from turnloom_core.foundation.startup import open_site

# Dialogues, participants and words.
SIZES = {"small": (500, 100, 205_000), "large": (100_000, 10_000, 40_000_000)}
TARGET = 3
# Never the site that this shell is set up for.
UNSET = dict.fromkeys(["DATABASE_URL", "TURNLOOM_S3_BUCKET", "CELERY_BROKER_URL", "TURNLOOM_URL"], "")
Site = dict[str, str]


def _opened(site: Site, work: Callable[[], Any]) -> Any:
    os.environ.update(site)
    open_site()
    return work()


def in_site(site: Site, work: Callable[[], Any]) -> Any:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
        return process.submit(_opened, site, work).result()


def fill(size: str) -> None:
    from benchmarks.large_site import generating

    generating.fill(*SIZES[size])


def time_requests(matching: str) -> dict[str, Timing | None]:
    from benchmarks.large_site import actions, pages

    timings = pages.time_pages(matching)
    return timings if matching else timings | actions.time_actions() | time_look_ups()


def moved_to_postgresql(site: Site, stack: ExitStack) -> Site:
    """By backup and restore, as an admin would."""
    url = stack.enter_context(running_services()).environment["DATABASE_URL"]
    home = stack.enter_context(tempfile.TemporaryDirectory())
    moved = UNSET | {"TURNLOOM_HOME": home, "DATABASE_URL": url}
    for command, settings in (("backup", site), ("restore", moved)):
        subprocess.run([*TURNLOOM, command, f"{home}/site.zip"], env=os.environ | settings, check=True)
    # What autovacuum would do within minutes.
    subprocess.run([postgres_program("psql"), "--quiet", url, "--command", "VACUUM"], check=True)
    return moved


def print_requests(small: dict[str, Any], large: dict[str, Any], rows: int) -> None:
    ratios = {name: large[name].seconds / small[name].seconds for name in small if small[name]}
    print("| | small | large | ratio | queries, small | large |\n|---|--:|--:|--:|--:|--:|")
    for name in sorted(ratios, key=ratios.__getitem__, reverse=True)[:rows]:
        few, many = small[name], large[name]
        times = f"{1000 * few.seconds:,.1f} ms | {1000 * many.seconds:,.1f} ms"
        print(f"| `{name}` | {times} | {ratios[name]:.1f} | {few.queries} | {many.queries} |")
    over, median = sum(ratio > TARGET for ratio in ratios.values()), statistics.median(ratios.values())
    print(f"\n{len(ratios)} timed; median ratio {median:.2f}; {over} over {TARGET}.")
    slowest = max((name for name in ratios if not name.startswith("turnloom")), key=large.__getitem__)
    print(f"The slowest request on the large site: {slowest}, {1000 * large[slowest].seconds:,.0f} ms")
    print("More queries on the large site:", [n for n in ratios if large[n].queries > small[n].queries])
    print("Not timed, with nothing to show:", [name for name in small if not small[name]])


def print_whole_data(small: dict[str, Timing], large: dict[str, Timing]) -> None:
    print("| 200 times the data | small | large | ratio | memory, small | large |\n|---|--:|--:|--:|--:|--:|")
    for name, few in small.items():
        many = large[name]
        times = f"{few.seconds:.1f} s | {many.seconds:.1f} s | {many.seconds / few.seconds:.0f}"
        print(f"| `{name}` | {times} | {few.megabytes:,.0f} MB | {many.megabytes:,.0f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--matching", default="", help="Time only the pages that hold this pattern.")
    parser.add_argument("--rows", type=int, default=20, help="How many of the worst to print.")
    parser.add_argument("--postgresql", action="store_true", help="On private servers, not on SQLite.")
    parser.add_argument("--whole-data", action="store_true", help="Time the commands that read everything.")
    options = parser.parse_args()
    work = time_whole_data if options.whole_data else partial(time_requests, options.matching)
    results = []
    for size in SIZES:
        site = UNSET | {"TURNLOOM_HOME": str(options.folder.resolve() / size)}
        in_site(site, partial(fill, size))
        with ExitStack() as stack:
            results.append(in_site(moved_to_postgresql(site, stack) if options.postgresql else site, work))
    if options.whole_data:
        print_whole_data(*results)
    else:
        print_requests(*results, options.rows)
