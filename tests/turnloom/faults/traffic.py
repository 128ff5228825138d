"""Participants who reload a page that fails, and a platform whose payments are left to the site's workers."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from urllib.parse import parse_qsl

import httpx
from django.db import Error as DatabaseError
from django.db import connection

from collection.payments.actions import bonuses
from collection.payments.tasks import request_sync
from collection.simulation.person import Person
from collection.simulation.researcher import BONUS, Researcher
from collection.simulation.scripts import SAMPLES, ScriptPool, read_scripts
from tests.waiting import wait_for

PEOPLE = 3
SECONDS_TO_THINK = 0.1


class Browser(httpx.HTTPTransport):
    """Sends a request until it is answered, and notes what the site said it had taken."""

    def __init__(self):
        super().__init__(verify=False)
        self.acknowledged, self.failures = [], Counter()

    def handle_request(self, request):
        time.sleep(SECONDS_TO_THINK)
        response = wait_for(lambda: self._try(request))
        form = dict(parse_qsl(request.content.decode()))
        if response.status_code == 303 and form.get("text"):
            self.acknowledged.append((int(form["item"]), form["text"]))
        return response

    def _try(self, request):
        request.read()
        try:
            response = super().handle_request(request)
            response.read()
        except httpx.TransportError:
            self.failures["no answer"] += 1
            return None
        if response.status_code >= 500:
            self.failures[response.status_code] += 1
            return None
        return response


class Platform(Researcher):
    def _sync(self):
        """In place of the poll, which passes over a study with a connection of its own."""
        self.fake.events.deliver()
        request_sync(self.study)
        time.sleep(0.3)

    def supervise_until(self, stopping):
        with closing(connection):
            while not stopping.wait(SECONDS_TO_THINK):
                with suppress(DatabaseError):  # The drill restarts PostgreSQL.
                    self.supervise()
                connection.close_if_unusable_or_obsolete()

    def give_bonus(self):
        work = wait_for(self.study.payments.filter(kind="work", state="confirmed").first)
        bonuses.give_bonus(work, BONUS, "Thank you.", "drill", None)
        self._bonus_cents[work.person] += int(BONUS * 100)


@contextmanager
def people_at_work(platform, browser):
    study, going_home = platform.study, threading.Event()
    script_pool = ScriptPool(read_scripts(SAMPLES / "dialogues.tsv", study.turns, study.target), [])

    def take_part(number):
        client = httpx.Client(transport=browser, follow_redirects=True, timeout=120, trust_env=False)
        rng = random.Random(number)
        while not going_home.wait(SECONDS_TO_THINK):
            if place := platform.driver.next_place():
                person = Person(client, script_pool, rng, careless=False)
                platform.driver.complete(place, person.take_part(place.url, leaves=lambda: False))

    with ThreadPoolExecutor(PEOPLE + 1) as pool:
        threads = [pool.submit(take_part, number) for number in range(PEOPLE)]
        threads.append(pool.submit(platform.supervise_until, going_home))
        try:
            yield
        finally:
            going_home.set()
            for thread in threads:
                thread.result()
