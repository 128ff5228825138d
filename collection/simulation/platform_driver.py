"""What simulated people do on the platform: take a place, hand it in, or walk away."""

import html
import random
import re
from collections import deque

from django.utils import timezone

from collection.models import Study
from collection.payments.platforms import PLATFORMS
from collection.simulation.crowd import Driver
from collection.simulation.fakes.prolific import FakeProlific
from collection.simulation.fakes.server import FakePlatform, Place
from collection.simulation.person import HIDDEN_FIELD

RETURNING_SHARE = 0.3
DROPOUT_RATE = 0.02
MISTAKE_RATE = 0.15
_COMPLETION = re.compile(r'id="completion"[^>]*? (?:href|action)="([^"]*)"(.*?)</(?:a|form)>', re.DOTALL)


def find_completion(page: str) -> tuple[str, dict[str, str]]:
    """The address and the fields of the finish page's link or form. Both are empty if it has neither."""
    found = _COMPLETION.search(page)
    return (html.unescape(found[1]), dict(HIDDEN_FIELD.findall(found[2]))) if found else ("", {})


class PlatformDriver(Driver):
    """Safe to share among threads."""

    def __init__(self, study: Study, fake: FakePlatform, careless: bool) -> None:
        self.study, self.fake, self.careless = study, fake, careless
        self._random = random.Random(0)
        self._returning: deque[str] = deque()
        self._timed_out: list[Place] = []

    def next_place(self) -> Place | None:
        with self.fake.lock:
            comes_back = self._returning and self._random.random() < RETURNING_SHARE
            place = self.fake.take_place(self._returning.popleft()) if comes_back else None
            return place or self.fake.take_place(self._newcomer())

    def _newcomer(self) -> str:
        digits = f"{self._random.getrandbits(96):024x}"
        return f"A{digits[:13].upper()}" if self.study.recruiter == Study.Recruiter.MTURK else digits

    def leaves_early(self) -> bool:
        return self.careless and self._random.random() < DROPOUT_RATE

    def complete(self, place: Place, last_page: str) -> None:
        url, fields = find_completion(last_page)
        if self._makes_mistake("submitted without a code"):
            self.fake.submit(place)
        elif not url:
            self.fake.leave(place)
        elif self._makes_mistake("finished but timed out"):
            self.fake.leave(place, timed_out=True)
            self._timed_out.append(place)
        else:
            self.fake.submit(place, url, fields)
            self._returning.append(place.person)

    def submit_late(self) -> None:
        """Those who finished but timed out submit after all, and the platform approves it by itself."""
        for place in self._timed_out:
            assert isinstance(self.fake, FakeProlific)
            self.fake.submit(place)
            self.fake.approve_on_site(place.external_id)

    def abandon(self, place: Place) -> None:
        if self._makes_mistake("submitted unfinished"):
            self.fake.submit(place)
        else:
            self.fake.leave(place, timed_out=self._random.random() < 0.5)
            self.fake.faults.injected["returned or abandoned"] += 1
        # Otherwise the simulation would have to wait for the lease to run out.
        left = self.study.assignments.filter(
            external_id=place.external_id, participant__platform_id=place.person
        )
        left.update(expires_at=timezone.now())

    def _makes_mistake(self, how: str) -> bool:
        """These mistakes need a platform that records a visit however it ends."""
        made = (
            self.careless
            and PLATFORMS[self.study.recruiter].lists_dropouts
            and self._random.random() < MISTAKE_RATE
        )
        if made:
            self.fake.faults.injected[how] += 1
        return made
