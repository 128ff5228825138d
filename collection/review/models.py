from django.db import models
from django.db.models import F, Q

from collection.models import Dialogue, Turn
from turnloom_core.accounts.models import User


class Verdict(models.TextChoices):
    ACCEPT = "accept", "accepted"
    REJECT = "reject", "rejected"
    CUT = "cut", "cut"


class ReviewQuerySet(models.QuerySet["Review"]):
    def current(self) -> "ReviewQuerySet":
        """Leave out reviews of a dialogue that has since been cut and has regrown."""
        return self.filter(finished_at=F("dialogue__finished_at"))

    def decided(self) -> "ReviewQuerySet":
        return self.filter(state=Review.State.DECIDED)


class Review(models.Model):
    """One person's reading of a dialogue as it stood when it was finished."""

    class State(models.TextChoices):
        HELD = "held"
        SKIPPED = "skipped"
        DECIDED = "decided"

    dialogue = models.ForeignKey(Dialogue, models.CASCADE, related_name="reviews", db_index=False)
    finished_at = models.DateTimeField()
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(max_length=10, choices=State)
    final = models.BooleanField(default=False, help_text="A researcher's ruling, which overrides the others.")
    flagged = models.BooleanField(default=False, help_text="The dialogue had a flag when this was decided.")
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    position = models.PositiveIntegerField(null=True, help_text="The first turn that a cut removes.")
    reason = models.TextField(blank=True)
    at = models.DateTimeField(help_text="When it was last shown, skipped or decided.")

    objects = ReviewQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="review_by_dialogue", fields=["dialogue", "reviewer"]),
            models.Index(name="review_by_reviewer", fields=["reviewer", "state", "-at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_reader_at_a_time", fields=["dialogue"], condition=Q(state="held")
            ),
            models.UniqueConstraint(
                name="nobody_reviews_twice",
                fields=["dialogue", "finished_at", "reviewer"],
                condition=Q(final=False),
            ),
        ]

    def __str__(self) -> str:
        return f"cut at turn {self.position}" if self.verdict == Verdict.CUT else self.get_verdict_display()


class Edit(models.Model):
    """A change to a turn's wording or, with no turn, to the topic, kept while its editor may undo it."""

    dialogue = models.ForeignKey(Dialogue, models.CASCADE, related_name="edits")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="edits")
    editor = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"your change to {self.subject}"

    @property
    def subject(self) -> str:
        return f"turn {self.turn.position}" if self.turn else "the topic"
