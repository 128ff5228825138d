"""Who may review what."""

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from collection.models import Dialogue, Study
from collection.review.models import Review
from collection.workflow import decisions
from turnloom_core.accounts.models import User


def reviewable_studies(user: User) -> QuerySet[Study]:
    visible = Study.objects.visible_to(user).values("pk")
    return Study.objects.filter(Q(pk__in=visible) | Q(pk__in=user.studies_to_review.values("pk")))


def check_may_rule(user: User, dialogue: Dialogue) -> None:
    if not Study.objects.visible_to(user).filter(pk=dialogue.study_id).exists():
        raise PermissionDenied("Only those who run a study rule on its dialogues.")


def readable_dialogues(user: User) -> QuerySet[Dialogue]:
    """A researcher may open any finished dialogue of theirs; an annotator, those the queue gave them."""
    given = Exists(Review.objects.filter(dialogue=OuterRef("pk"), reviewer=user))
    visible = Q(study__in=Study.objects.visible_to(user).values("pk"))
    dialogues = Dialogue.objects.filter(
        visible | given, study__in=reviewable_studies(user), finished_at__isnull=False
    )
    return dialogues.select_related("study")


def dialogue_to_review(user: User, dialogue_id: int) -> Dialogue:
    dialogue = get_object_or_404(readable_dialogues(user), pk=dialogue_id)
    if decisions.wrote_in(dialogue, user):
        raise PermissionDenied(decisions.OWN_DIALOGUE)
    return dialogue
