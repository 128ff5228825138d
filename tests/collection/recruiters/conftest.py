from dataclasses import replace
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

import pytest

from collection.recruiters.base import Listing
from collection.recruiters.mturk.recruiter import MTurk
from collection.recruiters.prolific.recruiter import Prolific
from collection.simulation.fakes.prolific import PROJECT, WORKSPACE, FakeProlific
from collection.simulation.fakes.server import fake_connection
from tests.collection.fakes import FullMTurk, FullProlific

LISTING = Listing(
    token="0123456789abcdef",
    id="",
    title="Everyday talk",
    description="Write a few lines.",
    url="https://lab.example.org/join/abc/",
    reward=Decimal("0.60"),
    minutes=3,
    allowed_minutes=24,
    submissions_per_person=4,
    code="C0DE",
    options={"workspace": WORKSPACE, "project": PROJECT, "countries": ["US"], "approval_rate": 95},
)


def client_of(fake, **listing):
    platform = Prolific if isinstance(fake, FakeProlific) else MTurk
    # Long enough that a loaded machine is never taken for a fault.
    return platform(replace(LISTING, **listing), replace(fake_connection(fake.url), timeout=120, backoff=0))


def published(fake, places=3, **listing):
    platform = client_of(fake, id=client_of(fake, **listing).draft(places), **listing)
    platform.publish()
    if isinstance(platform, MTurk):
        platform.add_places(0, places)
    return platform


def query_of(place):
    return dict(parse_qsl(urlsplit(place.url).query))


def submitted(fake, platform, person="A1"):
    place = fake.take_place(person)
    completion = platform.completion(platform.claimed_arrival(query_of(place)))
    fake.submit(place, completion.url, completion.fields)
    return place


@pytest.fixture
def prolific():
    with FullProlific() as fake:
        fake.bonus_delay = 0
        yield fake


@pytest.fixture
def mturk():
    with FullMTurk() as fake:
        yield fake


@pytest.fixture(params=["prolific", "mturk"])
def fake(request):
    return request.getfixturevalue(request.param)
