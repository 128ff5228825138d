from django.db import models
from django.db.models import Q
from django.utils import timezone

from collection.models.studies import LIVE_STATES, Study

TOPIC_LENGTH = 100


def speaker_at(position: int) -> str:
    return "A" if position % 2 else "B"


def document_id(dialogue_id: int) -> str:
    """What the corpus calls a dialogue."""
    return f"dialogue-{dialogue_id}"


class Dialogue(models.Model):
    """A chain of turns with at most one open slot. Change it only through `workflow.chains`."""

    class State(models.TextChoices):
        WAITING = "waiting"  # uploaded, and not yet paid for
        GROWING = "growing"
        FINISHED = "finished", "Awaiting review"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    LIVE = LIVE_STATES

    study = models.ForeignKey(Study, models.CASCADE, related_name="dialogues", db_index=False)
    state = models.CharField(max_length=10, choices=State)
    length = models.PositiveIntegerField(default=0)
    # The position on offer, or null while the slot is leased or the chain is not growing. The position
    # after the last turn asks only for a judgement.
    open_slot = models.PositiveIntegerField(null=True)
    scenario = models.TextField(blank=True)
    topic = models.CharField(max_length=TOPIC_LENGTH, blank=True)
    # The labels as uploaded, kept for copies and exports of the study.
    uploaded_scenario = models.TextField(blank=True, default="")
    uploaded_topic = models.CharField(max_length=TOPIC_LENGTH, blank=True, default="")
    flag_count = models.PositiveIntegerField(default=0)
    reviews_wanted = models.PositiveIntegerField(default=0)
    times_read = models.PositiveIntegerField(default=0)  # reviews since it finished, without rulings
    rejection_reason = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(name="dialogue_on_offer", fields=["study", "-open_slot", "id"]),
            models.Index(name="dialogue_by_state", fields=["study", "state", "-flag_count", "id"]),
            models.Index(name="dialogue_by_finish", fields=["study", "finished_at"]),
            models.Index(
                name="dialogue_by_reading", fields=["study", "times_read", "state", "reviews_wanted"]
            ),
            models.Index(name="dialogue_with_topic", fields=["study", "-id"], condition=~Q(topic="")),
        ]

    def __str__(self) -> str:
        return f"Dialogue {self.pk}"

    def live_turns(self) -> "models.QuerySet[Turn]":
        return self.turns.filter(state=Turn.State.LIVE).order_by("position")

    def count_flags(self) -> int:
        """Only flags on live turns count."""
        return self.flags.filter(turn__state=Turn.State.LIVE).count()


class Turn(models.Model):
    class State(models.TextChoices):
        LIVE = "live"
        PRUNED = "pruned"  # by participants' votes
        CUT = "cut"  # by a reviewer, who may undo it
        DROPPED = "dropped"  # it or an earlier turn is by someone who was blocked or withdrew

    dialogue = models.ForeignKey(Dialogue, models.CASCADE, related_name="turns")
    position = models.PositiveIntegerField()
    # Null for a turn that the researcher uploaded.
    author = models.ForeignKey("Participant", models.CASCADE, null=True, related_name="turns")
    # Empty once its author has withdrawn.
    text = models.TextField()
    corrected_text = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.LIVE)
    # Hashes of the words and of their stems, which find copies and near-copies within the study.
    fingerprint = models.BigIntegerField(null=True)
    stem_hash = models.BigIntegerField(null=True, db_index=True)
    # Set before it enters a corpus version, so that a withdrawal knows what to revoke.
    published = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(
                name="turn_removed", fields=["state", "author"], condition=Q(removed_at__isnull=False)
            )
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_live_turn_a_position", fields=["dialogue", "position"], condition=Q(state="live")
            ),
            models.UniqueConstraint(name="nobody_writes_twice", fields=["author", "dialogue"]),
        ]

    def __str__(self) -> str:
        return f"Turn {self.position} of dialogue {self.dialogue_id}"

    @property
    def shown_text(self) -> str:
        return self.corrected_text or self.text

    @property
    def speaker(self) -> str:
        return speaker_at(self.position)


class Flag(models.Model):
    """A reason for a reviewer to look at a turn. It never rejects anything."""

    class Kind(models.TextChoices):
        NEAR_DUPLICATE = "near_duplicate", "Like another turn"
        FAST = "fast", "Answered very fast"
        PASTED = "pasted", "Pasted"
        PERSONAL = "personal", "May hold a personal detail"
        PROFANITY = "profanity", "Profanity"
        FAILED_CHECK = "failed_check", "Its author failed a check item"
        DOUBTED = "doubted", "Someone found it implausible"
        REPORTED = "reported", "Reported as offensive"

    dialogue = models.ForeignKey(Dialogue, models.CASCADE, related_name="flags")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="flags", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    # Never a participant's words, so a withdrawal has nothing to erase here.
    detail = models.CharField(max_length=100, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_flag_of_a_kind", fields=["turn", "kind"])]

    def __str__(self) -> str:
        return self.get_kind_display()
