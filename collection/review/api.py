from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from collection.models import Dialogue, Study, Turn
from collection.review import access, masking, queue, tallies, verdicts
from collection.review.models import Review, Verdict
from collection.workflow import decisions
from turnloom_core.accounts.access import SignedInRequest, TokenAuth
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown, sign

router = Router(auth=TokenAuth(Role.ANNOTATOR), tags=["review"])


class StudyToReview(Schema):
    id: int
    name: str


class TurnToReview(Schema):
    id: int
    position: int
    speaker: str
    shown_text: str
    flags: list[str]

    @staticmethod
    def resolve_flags(turn: Turn) -> list[str]:
        return [flag.kind for flag in turn.flags.all()]


class DialogueToReview(Schema):
    id: int
    state: str
    topic: str
    finished_at: str = Field(description="Send it back, unchanged, with the verdict.")
    turns: list[TurnToReview]
    shown: str = Field(description="Send it back with a verdict or correction, to act only on this wording.")

    @staticmethod
    def resolve_shown(dialogue: Dialogue) -> str:
        return sign(decisions.shown_turns(dialogue))

    @staticmethod
    def resolve_finished_at(dialogue: Dialogue) -> str:
        # As text, since the JSON encoder would round it to milliseconds.
        return dialogue.finished_at.isoformat() if dialogue.finished_at else ""

    @staticmethod
    def resolve_turns(dialogue: Dialogue) -> QuerySet[Turn]:
        return dialogue.live_turns().prefetch_related("flags")


class OnWhatWasShown(Schema):
    shown: str = Field("", description="As given with the dialogue. Refused if a turn has changed since.")

    @property
    def seen(self) -> Shown:
        return Shown.sent({"shown": self.shown}) if self.shown else NOTHING_SHOWN


class VerdictIn(OnWhatWasShown):
    verdict: Verdict
    finished_at: datetime
    position: int | None = Field(None, description="For a cut: the first turn to remove.")
    reason: str = Field("", description="Needed for a rejection.")
    final: bool = Field(False, description="A researcher's ruling, which takes effect at once.")


class ReviewOut(Schema):
    id: int
    verdict: Verdict
    dialogue_state: str = Field(alias="dialogue.state")


class Correction(OnWhatWasShown):
    text: str = Field(description="Empty text restores what was written.")


class Masking(Schema):
    words: str = Field("", description="Left out, the details that can be recognised are masked.")


class Topic(Schema):
    topic: str


class ReviewSummary(Schema):
    alpha: float | None
    read_twice: int
    agreed: int
    disputed: list[int] = Field(description="The first 1,000 dialogues that need a ruling.")


@router.get("/review/studies", response=list[StudyToReview])
@paginate
def studies_to_review(request: SignedInRequest) -> QuerySet[Study]:
    return access.reviewable_studies(request.user)


@router.post("/review/studies/{int:study_id}/next", response={200: DialogueToReview, 204: None})
def next_to_review(request: SignedInRequest, study_id: int) -> Status:
    """Hold the next dialogue for ten minutes. 204 when none is waiting."""
    study = get_object_or_404(access.reviewable_studies(request.user), pk=study_id)
    dialogue = queue.next_dialogue(study, request.user)
    return Status(200 if dialogue else 204, dialogue)


@router.get("/review/studies/{int:study_id}/summary", response=ReviewSummary, auth=TokenAuth(Role.RESEARCHER))
def review_summary(request: SignedInRequest, study_id: int) -> dict[str, Any]:
    study = get_object_or_404(Study.objects.visible_to(request.user), pk=study_id)
    found = tallies.agreement(study)
    disputed = queue.disputed(study).values_list("pk", flat=True)[:1000]
    return {
        "alpha": found.alpha,
        "read_twice": found.read_twice,
        "agreed": found.agreed,
        "disputed": disputed,
    }


@router.get("/review/dialogues/{int:dialogue_id}", response=DialogueToReview)
def dialogue_to_review(request: SignedInRequest, dialogue_id: int) -> Dialogue:
    return access.dialogue_to_review(request.user, dialogue_id)


@router.post("/review/dialogues/{int:dialogue_id}/reviews", response=ReviewOut)
def give_verdict(request: SignedInRequest, dialogue_id: int, given: VerdictIn) -> Review:
    dialogue = dialogue_to_review(request, dialogue_id)
    if given.final:
        access.check_may_rule(request.user, dialogue)
    decide = verdicts.rule if given.final else verdicts.review
    submitted = verdicts.SubmittedVerdict(**given.dict(exclude={"final", "shown"}))
    return decide(dialogue, request.user, submitted, given.seen)


@router.delete("/review/dialogues/{int:dialogue_id}/reviews/{int:review_id}", response=DialogueToReview)
def undo_verdict(request: SignedInRequest, dialogue_id: int, review_id: int) -> Dialogue:
    dialogue = dialogue_to_review(request, dialogue_id)
    verdicts.undo(get_object_or_404(dialogue.reviews, pk=review_id, reviewer=request.user))
    return dialogue


@router.post("/review/dialogues/{int:dialogue_id}/skip", response={204: None})
def skip_dialogue(request: SignedInRequest, dialogue_id: int) -> Status:
    queue.skip(dialogue_to_review(request, dialogue_id), request.user)
    return Status(204, None)


@router.put("/review/dialogues/{int:dialogue_id}/topic", response=DialogueToReview)
def label_dialogue(request: SignedInRequest, dialogue_id: int, given: Topic) -> Dialogue:
    dialogue = dialogue_to_review(request, dialogue_id)
    decisions.label(dialogue, given.topic)
    return dialogue


@router.put("/review/dialogues/{int:dialogue_id}/turns/{int:turn_id}", response=TurnToReview)
def correct_turn(request: SignedInRequest, dialogue_id: int, turn_id: int, given: Correction) -> Turn:
    turn = get_object_or_404(dialogue_to_review(request, dialogue_id).live_turns(), pk=turn_id)
    decisions.correct(turn, given.text, given.seen)
    return turn


@router.post("/review/dialogues/{int:dialogue_id}/turns/{int:turn_id}/mask", response=TurnToReview)
def mask_turn(request: SignedInRequest, dialogue_id: int, turn_id: int, given: Masking) -> Turn:
    turn = get_object_or_404(dialogue_to_review(request, dialogue_id).live_turns(), pk=turn_id)
    masking.mask(turn, given.words)
    return turn
