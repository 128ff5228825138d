"""Finished tasks a second beside Turkle, and the time to hand out an item as a study grows.

    python -m benchmarks.collecting

Each tool runs under gunicorn with the settings that it ships with, and commits every answer to disk.
Turkle is installed from PyPI into a scratch environment, or taken from --turkle-venv.
"""

import http.client
import os
import random
import re
import shutil
import socket
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import click

from turnloom_core.foundation.local_site import local_site
from turnloom_core.foundation.startup import open_site

PEOPLE, OPEN_TASKS, WEB_PROCESSES = 16, 5000, 2
Tally = Counter[str]


def sentence(rng: random.Random) -> str:
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(8))


class Browser:
    """As little client as possible, since it shares the machine with the server."""

    def __init__(self, url: str, cookie: str = "") -> None:
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self.headers = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": cookie}

    def send(self, path: str, form: dict[str, str] | None = None) -> tuple[int, str, str]:
        """The status, where it redirects to, and the page."""
        body = None if form is None else urlencode(form)
        self.connection.request("GET" if form is None else "POST", path, body, self.headers)
        response = self.connection.getresponse()
        return response.status, response.getheader("Location", ""), response.read().decode()


def work_in_turnloom(url: str, personal_link: str, until: float) -> Tally:
    """Consent, finish pages and starting each new assignment are all part of the time."""
    browser, tally, rng, path = Browser(url), Tally(), random.Random(personal_link), ""
    while time.monotonic() < until:
        path = path or browser.send(personal_link, {})[1]
        status, _, page = browser.send(path) if path else (0, "", "")
        if item := re.search(r'name="item" value="(\d+)"', page):
            status = browser.send(path, {"item": item[1], "plausible": "yes", "text": sentence(rng)})[0]
            tally["finished" if status == 303 else "failed"] += 1
        elif 'value="consent"' in page:
            tally["failed"] += browser.send(path, {"action": "consent", "version": "1"})[0] != 303
        else:
            tally["failed"] += 'data-ending="done"' not in page
            path = ""
    return tally


def work_in_turkle(url: str, session: str, until: float) -> Tally:
    secret = "x" * 32
    browser, tally = Browser(url, f"sessionid={session}; csrftoken={secret}"), Tally()
    rng = random.Random(session)
    while time.monotonic() < until:
        path = browser.send("/batch/1/accept_next_task/")[1]
        if "/assignment/" not in path:
            tally["failed"] += 1
            continue
        statuses = [
            browser.send(path)[0],
            browser.send(path.replace("/assignment/", "/assignment/iframe/"))[0],
            browser.send(path, {"csrfmiddlewaretoken": secret, "text": sentence(rng)})[0],
        ]
        tally["finished" if statuses == [200, 200, 302] else "failed"] += 1
    return tally


def race(work: Callable[[str, str, float], Tally], url: str, people: list[str], seconds: float) -> Tally:
    warm_up = work(url, people[0], time.monotonic() + 2)  # The server starts, and loads its templates.
    started = time.monotonic()
    with ThreadPoolExecutor(len(people)) as pool:
        tally = sum(pool.map(lambda person: work(url, person, started + seconds), people), Tally())
    tally["milliseconds"] = round((time.monotonic() - started) * 1000)
    tally["warm-up"] = warm_up["finished"]
    return tally


def study_with_open_dialogues(count: int):
    from collection.studies import lifecycle, openers
    from collection.workflow.locking import locked

    rng = random.Random(count)
    study = lifecycle.create_study(
        None, name=f"{count} open", target=count, reward=Decimal("0.60"), assignments_per_person=1000
    )
    openers.add_openers(study, [openers.Opener(turns=[sentence(rng)]) for _ in range(count)])
    with locked(study.pk) as fresh:
        fresh.dialogues.update(state="growing", open_slot=2)
        fresh.dialogue_counts, fresh.uploaded_turns_used = Counter({"growing/1": count}), count
    lifecycle.launch(study)
    return study


def turnloom_race(seconds: float) -> Tally:
    from collection.workflow import people

    study = study_with_open_dialogues(OPEN_TASKS)
    links = [person.get_absolute_url() for person in people.invite(study, map(str, range(PEOPLE)), None)]
    with local_site("--no-workers", "--web-processes", str(WEB_PROCESSES)) as site:
        tally = race(work_in_turnloom, site.url, links, seconds)
    study.refresh_from_db()
    assert study.items_answered == tally["finished"] + tally["warm-up"], "An answer was not stored."
    return tally


@contextmanager
def turkle_site(venv: Path, folder: Path) -> Iterator[tuple[str, list[str]]]:
    python = str(venv / "bin/python")
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python, "-m", "pip", "-q", "install", "turkle==3.1.0", "gunicorn"], check=True)
    shutil.copy(Path(__file__).with_name("turkle_site.py"), folder)
    env = {"DJANGO_SETTINGS_MODULE": "turkle_site", "TURKLE_DATABASE": str(folder / "turkle.sqlite3")}
    fill = [python, "turkle_site.py", str(OPEN_TASKS), str(PEOPLE)]
    sessions = subprocess.check_output(fill, cwd=folder, env=env, text=True).split()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serve = [python, "-m", "gunicorn", "django.core.wsgi:get_wsgi_application()", "--no-control-socket"]
        serve += [f"--workers={WEB_PROCESSES}", f"--bind=fd://{listener.fileno()}", "--log-level=error"]
        with subprocess.Popen(serve, cwd=folder, env=env, pass_fds=[listener.fileno()]) as server:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}", sessions
            finally:
                server.terminate()


def hand_out_milliseconds(sizes: list[int], repeats: int = 300) -> list[float]:
    """Medians, from a newcomer's consent to their first item being leased. The sizes take turns."""
    from collection.workflow import arrivals

    studies = [study_with_open_dialogues(size) for size in sizes]
    timings: list[list[float]] = [[] for _ in sizes]
    for _ in range(repeats):
        for study, times in zip(studies, timings, strict=True):
            assignment = arrivals.begin(study.pk)
            started = time.perf_counter()
            arrivals.consent(assignment, study.consent_version)
            times.append((time.perf_counter() - started) * 1000)
            assert assignment.items.count() == 1
    return [statistics.median(times) for times in timings]


@click.command()
@click.option("--seconds", default=15.0, show_default=True, help="For each tool.")
@click.option("--turkle-venv", type=click.Path(path_type=Path, resolve_path=True), help="Made if absent.")
def main(seconds: float, turkle_venv: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(TURNLOOM_HOME=f"{scratch}/home", DATABASE_URL="")
        open_site()
        results = {"Turnloom": turnloom_race(seconds)}
        with turkle_site(turkle_venv or Path(scratch, "venv"), Path(scratch)) as (url, sessions):
            results["Turkle 3.1.0"] = race(work_in_turkle, url, sessions, seconds)
        rates = {tool: tally["finished"] * 1000 / tally["milliseconds"] for tool, tally in results.items()}
        print(f"{PEOPLE} people at once, {OPEN_TASKS:,} open tasks, {WEB_PROCESSES} web processes, SQLite\n")
        print("| tool | finished tasks a second | failed attempts | ratio |\n|---|---|---|---|")
        for tool, tally in results.items():
            failed = f"{tally['failed']:,} of {tally['failed'] + tally['finished']:,}"
            print(f"| {tool} | {rates[tool]:.1f} | {failed} | {rates[tool] / rates['Turkle 3.1.0']:.1f}× |")

        sizes = [1000, 100_000]
        medians = hand_out_milliseconds(sizes)
        print("\n| open dialogues | handing out an item, median | ratio |\n|---|---|---|")
        for size, median in zip(sizes, medians, strict=True):
            print(f"| {size:,} | {median:.2f} ms | {median / medians[0]:.2f}× |")


if __name__ == "__main__":
    main()
