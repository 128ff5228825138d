import secrets
from datetime import datetime

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from collection.models.dialogues import Dialogue, Turn
from collection.models.studies import Study, money
from corpora.models import Erasure

ID_LENGTH = 100


def new_pseudonym() -> str:
    return f"p-{secrets.token_hex(5)}"


def _signed(row: models.Model, made_at: datetime, limited: bool = False) -> str:
    """A row's id with a signature. The time keeps a link from fitting an id reused after a restore.

    A limited token is for someone known only by a cookie, an account or a platform's id, which others may
    share or see. It lets them work, but never leads to the personal link or to withdrawal.
    """
    salt = f"{row._meta.label}/limited" if limited else row._meta.label
    signature = salted_hmac(salt, f"{row.pk}/{int(made_at.timestamp())}", algorithm="sha256")
    return f"{row.pk}-{signature.hexdigest()[:32]}"


class Participant(models.Model):
    """One person in one study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    # A platform's id, or the label of a personal link. Empty for a newcomer by an open link.
    platform_id = models.CharField(max_length=ID_LENGTH, null=True)  # noqa: DJ001 (nulls do not collide)
    pseudonym = models.CharField(max_length=12, default=new_pseudonym)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="participations"
    )
    consent_version = models.PositiveIntegerField(default=0)
    consented_at = models.DateTimeField(null=True)
    failed_checks = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    blocked_at = models.DateTimeField(null=True)
    withdrew_at = models.DateTimeField(null=True)
    erasure = models.ForeignKey(Erasure, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_participant_an_id", fields=["study", "platform_id"]),
            models.UniqueConstraint(name="one_participant_an_account", fields=["study", "user"]),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    def get_absolute_url(self, limited: bool = False) -> str:
        return reverse("collection:personal", args=[self.limited_token if limited else self.token])

    @property
    def token(self) -> str:
        return _signed(self, self.created_at)

    @property
    def limited_token(self) -> str:
        return _signed(self, self.created_at, limited=True)

    @property
    def is_erased(self) -> bool:
        """They have withdrawn, and the erasure job has removed their text from stored corpus versions."""
        return bool(self.withdrew_at) and (self.erasure is None or self.erasure.is_complete)

    def unfinished_assignment(self) -> "Assignment | None":
        return self.assignments.exclude(state=Assignment.State.ENDED).first()


class Assignment(models.Model):
    """Several items that one person does for one reward."""

    class State(models.TextChoices):
        WORKING = "working"
        LAPSED = "lapsed"  # timed out and gave up its slot and reserve, but can resume
        ENDED = "ended"

    class Ending(models.TextChoices):
        DONE = "done"
        NO_WORK = "no_work", "Work ran out"
        TOO_LATE = "too_late", "Found no work, and is not paid for coming"
        STOPPED = "stopped"
        DECLINED = "declined", "Did not consent"
        ABANDONED = "abandoned"
        BLOCKED = "blocked"
        WITHDREW = "withdrew"

    study = models.ForeignKey(Study, models.CASCADE, related_name="assignments", db_index=False)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="assignments")
    # A platform may give a returned id to someone else, so it is a key only together with the person.
    external_id = models.CharField(max_length=ID_LENGTH, blank=True)
    return_to = models.CharField(max_length=500, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.WORKING)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    consent_version = models.PositiveIntegerField(default=0)
    items_done = models.PositiveIntegerField(default=0)
    skips = models.PositiveIntegerField(default=0)
    seconds_worked = models.FloatField(default=0)
    # What the person is owed: final once `ended_at` is set.
    earned = money()
    # Its share of `Study.committed`: a whole place while working, then what it earned, with fees.
    cost = money()
    started_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    # Set once the ledger has what it earned, so that the ledger need not look through every assignment.
    in_ledger = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(name="assignment_by_state", fields=["study", "state", "expires_at"]),
            models.Index(name="assignment_to_record", fields=["study"], condition=Q(in_ledger=False)),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_assignment_a_visit",
                fields=["participant", "external_id"],
                condition=~Q(external_id=""),
            ),
            models.UniqueConstraint(
                name="one_assignment_at_a_time", fields=["participant"], condition=~Q(state="ended")
            ),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"

    def get_absolute_url(self, limited: bool = False) -> str:
        return reverse("collection:work", args=[self.limited_token if limited else self.token])

    @property
    def token(self) -> str:
        return _signed(self, self.started_at)

    @property
    def limited_token(self) -> str:
        return _signed(self, self.started_at, limited=True)

    @property
    def is_complete(self) -> bool:
        """The person did all that there was to do."""
        return self.ending in (self.Ending.DONE, self.Ending.NO_WORK)

    def held_item(self) -> "Item | None":
        """Only the fields that its page shows are read at once."""
        items = Item.objects.select_related("dialogue").only("position", "check_item", "dialogue__scenario")
        try:
            return items.get(assignment=self.pk, state=Item.State.HELD)
        except Item.DoesNotExist:
            return None


class Item(models.Model):
    """A dialogue's open slot, or a check item, leased to one person. It also records their answer."""

    class State(models.TextChoices):
        HELD = "held"
        LAPSED = "lapsed"
        ANSWERED = "answered"
        LATE = "late"  # answered and paid, but the dialogue had moved on
        SKIPPED = "skipped"
        REPORTED = "reported"

    UNANSWERED = (State.HELD, State.LAPSED)
    PAID = (State.ANSWERED, State.LATE)

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="items")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="items", db_index=False)
    dialogue = models.ForeignKey(Dialogue, models.CASCADE, null=True, related_name="items")
    # For a check item, a copy of its entry in `Study.check_items`; the dialogue is then null.
    check_item = models.JSONField(null=True)
    position = models.PositiveIntegerField()
    judged_turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="judgements")
    state = models.CharField(max_length=10, choices=State, default=State.HELD)
    plausible = models.BooleanField(null=True)
    reason = models.TextField(blank=True)
    # What they wrote, when it did not become a turn.
    unused_text = models.TextField(blank=True)
    handed_at = models.DateTimeField(default=timezone.now)
    answered_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="nobody_twice_in_a_dialogue", fields=["participant", "dialogue"]),
            models.UniqueConstraint(name="one_holder_a_slot", fields=["dialogue"], condition=Q(state="held")),
            models.UniqueConstraint(
                name="one_item_at_a_time", fields=["assignment"], condition=Q(state="held")
            ),
        ]

    def __str__(self) -> str:
        return f"Item {self.pk}"

    def earlier_texts(self) -> list[str]:
        """The conversation so far. The few rows are filtered here, which is faster than a longer query."""
        if self.check_item:
            return self.check_item["turns"]
        turns = Turn.objects.filter(dialogue=self.dialogue_id) if self.position > 1 else []
        earlier = (turn for turn in turns if turn.state == Turn.State.LIVE and turn.position < self.position)
        return [turn.shown_text for turn in sorted(earlier, key=lambda turn: turn.position)]


class JoinAttempt(models.Model):
    """A use of an open link, remembered for an hour to limit how many come from one address."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    address_key = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(name="join_by_address", fields=["study", "address_key", "created_at"])]

    def __str__(self) -> str:
        return f"Join attempt {self.pk}"
