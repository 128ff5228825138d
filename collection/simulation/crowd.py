"""Threads that each act as one simulated person after another."""

import random
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx

from collection.simulation.fakes.server import Place
from collection.simulation.person import Person
from collection.simulation.scripts import ScriptPool

IDLE_SECONDS = 0.1


class Driver:
    """Where people come from and go back to. This one is an open link, which records nothing."""

    def __init__(self, url: str) -> None:
        self.url = url

    def next_place(self) -> Place | None:
        return Place("", "", self.url)

    def leaves_early(self) -> bool:
        return False

    def complete(self, place: Place, last_page: str) -> None:
        pass

    def abandon(self, place: Place) -> None:
        pass


@dataclass
class Crowd:
    driver: Driver
    script_pool: ScriptPool
    careless_share: float
    vanishing_share: float
    seed: int
    errors: list[str] = field(default_factory=list)
    _threads: list[Future[None]] = field(default_factory=list)
    _stopping: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def running(self, people: int) -> Iterator[None]:
        with ThreadPoolExecutor(people) as pool:
            self._threads = [pool.submit(self._run_thread, number) for number in range(people)]
            try:
                yield
            finally:
                self._stopping.set()
        self.check()

    def check(self) -> None:
        """Raise whatever has stopped a thread."""
        for thread in self._threads:
            if thread.done():
                thread.result()

    def _run_thread(self, number: int) -> None:
        rng = random.Random(f"{self.seed}/{number}")
        # Plain HTTP on loopback: no proxy, and no certificates to load.
        with httpx.Client(follow_redirects=True, timeout=120, trust_env=False, verify=False) as client:
            while not self._stopping.is_set():
                place = self.driver.next_place()
                if place is None or not self._take_part(client, rng, place):
                    self._stopping.wait(IDLE_SECONDS * (1 + 2 * rng.random()))

    def _take_part(self, client: httpx.Client, rng: random.Random, place: Place) -> bool:
        """Say whether there was work."""
        person = Person(client, self.script_pool, rng, careless=rng.random() < self.careless_share)
        may_vanish = rng.random() < self.vanishing_share
        try:
            last_page = person.take_part(
                place.url, leaves=lambda: (may_vanish and rng.random() < 0.5) or self.driver.leaves_early()
            )
        except httpx.HTTPError as error:
            status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else repr(error)
            self.errors.append(f"{error.request.method} /{error.request.url.path.split('/')[1]}/: {status}")
            self.driver.abandon(place)
            return False
        if last_page is None:
            self.driver.abandon(place)
            return True
        self.driver.complete(place, last_page)
        return "data-refusal" not in last_page
