"""What the reviews add up to: agreement, each reviewer's verdicts, and what a sample says of the unread.

They are running totals in `Study.review_counts`. Whatever changes a verdict does so inside `recounted`.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

from django.db.models import QuerySet

from collection.models import Dialogue, Study
from collection.review.models import Review, Verdict
from collection.workflow.locking import locked
from collection.workflow.totals import recounting
from turnloom_core.accounts.models import User


def count(reviews: QuerySet[Review]) -> Counter[str]:
    """The totals of some dialogues, given all their reviews. One that has regrown counts again."""
    counts: Counter[str] = Counter()
    decided = reviews.filter(state=Review.State.DECIDED).order_by("dialogue", "finished_at", "pk")
    for _, group in groupby(decided.iterator(), key=lambda review: (review.dialogue_id, review.finished_at)):
        given = list(group)
        counts.update(f"reviewer/{review.reviewer_id}/{review.verdict}" for review in given)
        readings = [review for review in given if not review.final]
        if len(readings) == 2:
            counts[f"pair/{_answer(readings[0])}/{_answer(readings[1])}"] += 1
        # Flagged dialogues are all read, so only unflagged ones are a sample of the unread.
        if readings and not readings[0].flagged:
            counts["sample/read"] += 1
            counts["sample/faulted"] += any(review.verdict != Verdict.ACCEPT for review in readings)
    return +counts


def _answer(review: Review) -> str:
    """Cuts at different turns are different answers, since only one can be applied."""
    return f"{review.verdict} {review.position}" if review.position else review.verdict


@contextmanager
def recounted(dialogue: Dialogue) -> Iterator[None]:
    """Lock the study and reread the dialogue; on the way out, count what has changed among its reviews."""
    with locked(dialogue.study_id) as study:
        dialogue.refresh_from_db()
        with recounting(study.review_counts, lambda: count(dialogue.reviews.all())):
            yield
        dialogue.times_read = dialogue.reviews.current().decided().filter(final=False).count()
        dialogue.save(update_fields=["times_read"])


@dataclass(frozen=True)
class Agreement:
    pairs: Counter[tuple[str, str]]
    """How many twice-read dialogues got each pair of answers, such as "accept" and "cut 2"."""

    @property
    def read_twice(self) -> int:
        return self.pairs.total()

    @property
    def agreed(self) -> int:
        return sum(count for (first, second), count in self.pairs.items() if first == second)

    @property
    def alpha(self) -> float | None:
        """Krippendorff's, nominal. Undefined until two different verdicts have been given."""
        verdicts = 2 * self.read_twice
        of_each_kind = Counter[str]()
        for (first, second), count in self.pairs.items():
            of_each_kind[first] += count
            of_each_kind[second] += count
        unlike = verdicts**2 - sum(count**2 for count in of_each_kind.values())
        return 1 - (verdicts - 1) * 2 * (self.read_twice - self.agreed) / unlike if unlike else None


@dataclass(frozen=True)
class ReviewSample:
    read: int
    faulted: int
    unread: int

    @property
    def likely_faults_unread(self) -> int | None:
        return round(self.unread * self.faulted / self.read) if self.read else None


def agreement(study: Study) -> Agreement:
    return Agreement(Counter({(first, second): n for (first, second), n in _totals_under(study, "pair")}))


def sample(study: Study) -> ReviewSample:
    unread = study.dialogues.filter(times_read=0, state=Dialogue.State.ACCEPTED, reviews_wanted=0).count()
    return ReviewSample(study.review_counts["sample/read"], study.review_counts["sample/faulted"], unread)


def by_reviewer(study: Study) -> dict[User, Counter[str]]:
    """Each person's verdicts, rulings included."""
    verdicts: dict[int, Counter[str]] = {}
    for (reviewer, verdict), number in _totals_under(study, "reviewer"):
        verdicts.setdefault(int(reviewer), Counter())[verdict] = number
    return {user: verdicts[user.pk] for user in User.objects.filter(pk__in=verdicts).order_by("name", "pk")}


def _totals_under(study: Study, heading: str) -> Iterator[tuple[list[str], int]]:
    for key, number in study.review_counts.items():
        first, *rest = key.split("/")
        if first == heading:
            yield rest, number
