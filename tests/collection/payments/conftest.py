"""A published study on a fake, with people who come through the real join page."""

from collections import Counter, defaultdict
from datetime import timedelta
from decimal import Decimal
from html import unescape
from uuid import uuid4

import pytest
from django.core.cache import cache
from django.db.models import F
from django.test import Client
from django.utils import timezone

from collection.models import Item, Study
from collection.payments.actions import publishing
from collection.payments.ledger import debts
from collection.payments.models import NEEDS_ATTENTION, UNPAID, Payment, Recruitment, State
from collection.payments.paying import payouts
from collection.payments.platforms import platform_of, recruitment_of
from collection.payments.sync import sync
from collection.simulation.connecting import connect
from collection.simulation.fakes.faults import Fault
from collection.simulation.fakes.prolific import FakeProlific
from collection.simulation.platform_driver import find_completion
from collection.studies import lifecycle
from collection.workflow import answers, arrivals
from tests.collection.fakes import FullMTurk, FullProlific
from tests.turnloom.forms import forms_in

SITE = "http://localhost"
BROWSER = Client()  # Shared, since each new one builds the middleware again; these pages set no cookie.
SETTINGS = {
    "name": "Everyday talk",
    "target": 8,
    "items_per_assignment": 2,
    "check_percent": 0,
    "reward": Decimal("0.60"),
    "budget": Decimal(100),
}
FIRST_PLACES = 4  # Eight openings, two each.
# The clients' own tests show that every other fault reaches the ledger as one of these does.
IN_DOUBT = [Fault.DROP_BEFORE, Fault.ERROR_AFTER]
KINDS_OF_FAULT = [*IN_DOUBT, Fault.THROTTLE]
REASON = "None of the study's items was answered, so we have no work to pay for. " * 2


def answer_items(assignment, count=None):
    arrivals.consent(assignment, assignment.study.consent_version)
    for _ in range(assignment.study.items_per_assignment if count is None else count):
        if item := assignment.items.filter(state=Item.State.HELD).first():
            answer = answers.Answer(plausible=True, text=f"What about {uuid4().hex}?")
            answers.submit(assignment.study_id, assignment.pk, item.pk, answer)
    assignment.refresh_from_db()


def button(client, path, label):
    """The form behind a button, as the page has it now."""
    return next(form for form in forms_in(client.get(path).text, path) if form.label.startswith(label))


def press(client, form, **typed):
    """The text of the page that the browser ends on."""
    response = form.submit(client, **typed)
    return unescape((client.get(response["Location"]) if response.status_code == 302 else response).text)


def assert_totals_are_right(study):
    totals, by_person = Counter(), defaultdict(Counter)
    for row in study.payments.all():
        for column, value in {"rows": 1, "amount": row.amount * 100, "cost": row.cost * 100}.items():
            totals[f"{row.kind}/{row.state}/{row.method}/{column}"] += value
        by_person[row.person].update(
            rows=1,
            waiting=row.state in NEEDS_ATTENTION,
            unpaid=row.amount * (row.state in UNPAID),
            paid=row.amount * (row.state == State.CONFIRMED),
        )
    assert Study.objects.get(pk=study.pk).payment_totals == totals
    balances = study.balances.values("person", "rows", "waiting", "unpaid", "paid")
    assert {each.pop("person"): Counter(each) for each in balances} == by_person


class Lab:
    def __init__(self, fake, owner, **settings):
        self.fake = fake
        recruiter = "prolific" if isinstance(fake, FakeProlific) else "mturk"
        self.study = lifecycle.create_study(owner, **SETTINGS | settings, recruiter=recruiter, simulated=True)
        # No wait is left to the clock: tests move time on themselves.
        connect(self.study, fake.url, timeout=120, backoff=0, lag_seconds=30 * 60)
        cache.clear()

    def publish(self, site=SITE):
        publishing.publish(self.study, site + self.study.join_path, self.study.budget, None)
        self.sync()
        return self

    def as_if_published(self):
        """Where `publish` would leave a default study, at a fraction of its cost."""
        fee = Decimal(20 if self.study.recruiter == "mturk" else "33.33")
        lifecycle.update_study(self.study, fee_percent=fee)
        lifecycle.launch(self.study)
        recruitment = recruitment_of(self.study)
        recruitment.update(
            join_url=SITE + self.study.join_path,
            allowed_minutes=21,
            fee_percent=fee,
            confirmed_amount=self.study.budget,
            published_at=timezone.now(),
            vacant=FIRST_PLACES,
        )
        recruitment.update(listing_id=platform_of(self.study).draft(FIRST_PLACES))
        platform = platform_of(self.study)
        platform.publish()
        platform.add_places(0, FIRST_PLACES)
        return self

    def sync(self, times=1):
        for _ in range(times):
            sync(self.study.pk)
        self.study.refresh_from_db()

    def settle(self):
        """Sync, with time for the platform's record to catch up in between."""
        self.sync()
        for _ in range(3):
            self.an_hour_passes()
            self.sync()
            if not (debts.unrecorded(self.study).exists() or payouts.in_progress(self.study).exists()):
                return

    def an_hour_passes(self):
        def age(rows, *fields):
            rows.update(**{field: F(field) - timedelta(hours=1) for field in fields})

        age(self.study.payments, "sent_at", "created_at")
        age(self.study.submissions, "changed_at")
        age(self.study.assignments, "started_at", "expires_at")
        age(Recruitment.objects.filter(study=self.study), "restored_at")

    def open(self, place):
        return BROWSER.get(place.url, follow=True)

    def arrive(self, person="A1", items=None):
        place = self.fake.take_place(person)
        self.open(place)
        answer_items(self.assignment(place), items)
        return place

    def complete(self, place):
        self.fake.submit(place, *find_completion(self.open(place).text))

    def finish(self, person="A1"):
        place = self.arrive(person)
        self.complete(place)
        return place

    def approved(self, person="A1"):
        place = self.finish(person)
        self.sync()
        return self.payment(place)

    def assignment(self, place):
        return self.study.assignments.get(
            external_id=place.external_id, participant__platform_id=place.person
        )

    def payment(self, place):
        return Payment.objects.get(
            study=self.study, kind="work", external_id=place.external_id, person=place.person
        )

    def paid(self, person="A1"):
        """In cents, from the fake's receipts."""
        return [receipt.cents for receipt in self.fake.receipts if receipt.person == person]


@pytest.fixture
def pages(client_for, researcher):
    return client_for(researcher)


@pytest.fixture
def listed(prolific):
    (study,) = prolific.fake.studies.values()
    return study


@pytest.fixture
def prolific_lab(researcher):
    with FullProlific() as fake:
        fake.bonus_delay = 0
        yield lambda **settings: Lab(fake, researcher, **settings)


@pytest.fixture
def mturk_lab(researcher):
    with FullMTurk() as fake:
        yield lambda **settings: Lab(fake, researcher, **settings)


@pytest.fixture(params=["prolific", "mturk"])
def new_lab(request):
    return request.getfixturevalue(f"{request.param}_lab")


def checked(lab):
    yield lab.as_if_published()
    assert_totals_are_right(lab.study)


@pytest.fixture
def lab(new_lab):
    yield from checked(new_lab())


@pytest.fixture
def prolific(prolific_lab):
    yield from checked(prolific_lab())


@pytest.fixture
def mturk(mturk_lab):
    yield from checked(mturk_lab())
