"""How syncing and the payment pages grow with a Prolific study's submissions.

python -m benchmarks.paying [--sizes 100 1000 5000]

The fake runs in this process, so times are the CPU time of Turnloom's own thread.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from decimal import Decimal

from turnloom_core.foundation.startup import open_site

PAGES = ("recruiting", "ledger", "entries", "differences", "top_up")
TIMES = {"started_at": "2020-01-01T12:00:00Z", "completed_at": "2020-01-01T12:03:00Z"}


def milliseconds(work: Callable[[], object]) -> float:
    started = time.thread_time()
    work()
    return (time.thread_time() - started) * 1000


def measure(size: int) -> str:
    from django.test import Client
    from django.urls import reverse
    from django.utils import timezone

    from collection.models import Assignment, Participant
    from collection.payments.actions import publishing
    from collection.payments.ledger.totals import LedgerTotals
    from collection.payments.sync import sync
    from collection.simulation.connecting import connect
    from collection.simulation.fakes.prolific import FakeProlific
    from collection.simulation.fakes.prolific_state import FakeSubmission
    from collection.studies import lifecycle
    from turnloom_core.accounts.models import Role, User

    owner = User.objects.create(email=f"{size}@example.org", role=Role.RESEARCHER)
    settings = {
        "recruiter": "prolific",
        "reward": Decimal("0.60"),
        "budget": Decimal(10**6),
        "target": 5 * size,
    }
    study = lifecycle.create_study(owner, name=f"{size}", simulated=True, **settings)
    with FakeProlific() as fake:
        connect(study, fake.url)
        publishing.publish(study, f"http://localhost{study.join_path}", study.budget, None)
        sync(study.pk)
        (listed,) = fake.studies.values()
        people = Participant.objects.bulk_create(
            Participant(study=study, platform_id=f"A{n}") for n in range(size)
        )
        listed.submissions = [
            FakeSubmission(listed, str(each.platform_id), status="AWAITING REVIEW", **TIMES)
            for each in people
        ]
        fake.submissions = {each.id: each for each in listed.submissions}
        ended = {"state": "ended", "ending": "done", "ended_at": timezone.now(), "expires_at": timezone.now()}
        Assignment.objects.bulk_create(
            Assignment(
                study=study,
                participant=person,
                external_id=submission.id,
                earned=study.reward,
                cost=study.place_cost,
                **ended,
            )
            for person, submission in zip(people, listed.submissions, strict=True)
        )
        paying = 0.0
        while LedgerTotals(study).approvals < size:
            paying += milliseconds(lambda: sync(study.pk))
        idle = milliseconds(lambda: sync(study.pk))
    client = Client(SERVER_NAME="localhost")
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    addresses = [reverse(f"payments:{name}", args=[study.pk], query={"total": 1}) for name in PAGES]
    assert all(client.get(address).status_code == 200 for address in addresses)
    pages = [f"{milliseconds(lambda address=address: client.get(address)):.0f}" for address in addresses]
    return f"| {size:,} | {paying / size:.1f} | {idle:.0f} | {' | '.join(pages)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 5000])
    sizes = parser.parse_args().sizes
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TURNLOOM_HOME=home, DATABASE_URL="", DJANGO_SETTINGS_MODULE="turnloom.settings")
        open_site()
        print(f"| submissions | approval, ms | sync, ms | {' | '.join(f'{name}, ms' for name in PAGES)} |")
        print("|---:" * (3 + len(PAGES)) + "|")
        for size in sizes:
            print(measure(size), flush=True)


if __name__ == "__main__":
    main()
