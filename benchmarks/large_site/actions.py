"""What changes a study. Nothing is kept."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.test import Client
from django.urls import reverse

from benchmarks.large_site import timing
from benchmarks.large_site.timing import Timing
from collection import tasks, withdrawal
from collection.models import Study
from collection.review import verdicts
from collection.review.models import Verdict
from collection.studies import lifecycle
from collection.workflow import people, schedule
from tests.collection.crowd import sentence
from turnloom_core.accounts.models import User

REPEATS = 14


class Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, list[Timing]] = defaultdict(list)

    def __call__(self, name: str, action: Callable[..., Any], *arguments: Any) -> Any:
        result, lap = timing.timed(action, *arguments)
        self.laps[name].append(lap)
        return result

    def medians(self) -> dict[str, Timing]:
        return {
            name: Timing(*map(statistics.median_low, zip(*laps, strict=True)))
            for name, laps in self.laps.items()
        }


def _hidden_fields(page: str) -> dict[str, str]:
    return dict(re.findall(r'type="hidden" name="(item|finished_at)" value="([^"]*)"', page))


def _take_part(timed: Stopwatch, study: Study) -> None:
    client = Client(headers={"Host": "localhost"})
    work = timed("a participant joins", client.post, study.join_path)["Location"]
    timed("a participant consents", client.post, work, {"action": "consent", "version": 1})
    while item := _hidden_fields(client.get(work).text):
        timed("a participant answers", client.post, work, item | {"plausible": "yes", "text": sentence()})
    timed("a participant finishes", client.get, work)


def _review(timed: Stopwatch, study: Study, client: Client) -> None:
    page = timed("an annotator takes the next", client.get, reverse("review:next", args=[study.pk])).text
    decide = re.search(r'action="([^"]+/decide/)"', page)
    assert decide
    verdict = _hidden_fields(page) | {"verdict": "accept"}
    timed("an annotator accepts", client.post, decide[1], verdict)
    undo = re.search(r'action="([^"]+/undo/)"', client.get(reverse("review:next", args=[study.pk])).text)
    assert undo
    timed("an annotator undoes", client.post, undo[1])
    client.post(decide[1], verdict)


def _settle_ten(timed: Stopwatch, study: Study, reader: User) -> None:
    for dialogue in study.dialogues.filter(state="finished").order_by("-flag_count", "pk")[:10]:
        study.dialogues.filter(pk=dialogue.pk).update(reviews_wanted=2)
        verdicts.review(dialogue, reader, verdicts.SubmittedVerdict(Verdict.ACCEPT, dialogue.finished_at))
    timed("ten are settled by their first review", verdicts.settle_by_first_review, study)


def time_actions() -> dict[str, Timing]:
    """Those who are blocked or withdraw have done one assignment, on either site."""
    timed, study, (admin, annotator) = Stopwatch(), Study.objects.get(), User.objects.order_by("pk")
    client = Client(headers={"Host": "localhost"})
    with transaction.atomic():
        study.reviewers.add(annotator)
        client.force_login(annotator, "django.contrib.auth.backends.ModelBackend")
        for _ in range(REPEATS):
            _take_part(timed, study)
            _review(timed, study, client)
            timed("leases are swept", tasks.lapse_leases.work, None)
            timed("places are counted", schedule.places_wanted, study)
        newest = study.participants.order_by("-pk")
        for blocked, leaving in zip(newest[:5], newest[5:10], strict=True):
            _settle_ten(timed, study, admin)
            timed("a participant is blocked", people.block, blocked, admin)
            timed("a participant withdraws", withdrawal.withdraw, leaving)
            for action in ("pause", "close", "launch"):
                timed(f"{action} a study", getattr(lifecycle, action), study, admin)
        transaction.set_rollback(True)
    return timed.medians()
