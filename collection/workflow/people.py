"""Inviting, blocking and withdrawing participants."""

import logging
from collections.abc import Iterable, Iterator
from operator import attrgetter

from django.utils import timezone

from collection.models import Assignment, Dialogue, Flag, Item, Participant, Study, Turn
from collection.models.dialogues import document_id
from collection.models.people import ID_LENGTH
from collection.payments.ledger.erasure import erase_remarks
from collection.workflow import assignments, chains
from collection.workflow.locking import locked
from collection.workflow.wording import tidy
from collection.workflow.write_ahead_log import empty_write_ahead_log
from corpora import documents
from corpora.erasure.erasing import erase_author, revoke_holders
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs.queue import enqueue

MOST_INVITED_AT_ONCE = 10_000
ERASED_REASON = "Erased when a participant withdrew."
log = logging.getLogger(__name__)


def invite(study: Study, labels: Iterable[str], actor: User | None) -> list[Participant]:
    """A participant, with a personal link, for each label. A label used before gives the same person."""
    unique = list(dict.fromkeys(filter(None, (tidy(label, ID_LENGTH) for label in labels))))
    if len(unique) > MOST_INVITED_AT_ONCE:
        raise UserError(f"Invite at most {MOST_INVITED_AT_ONCE:,} people at a time.")
    newcomers = [Participant(study=study, platform_id=label) for label in unique]
    Participant.objects.bulk_create(newcomers, ignore_conflicts=True)
    audit.record(actor, "study.invite", study, people=len(unique))
    return list(study.participants.filter(platform_id__in=unique).order_by("pk"))


def tie_account(participant: Participant, user: User | None) -> None:
    """Say which site account is this person, so that it is never asked to review their dialogues."""
    with locked(participant.study_id) as study:
        if user and study.participants.filter(user=user).exclude(pk=participant.pk).exists():
            raise UserError(f"{user} is already another participant in this study.")
        participant.user = user
        participant.save(update_fields=["user"])


def block(participant: Participant, actor: User | None) -> None:
    """Bar a person and regrow what they touched. What they have earned is still owed."""
    with locked(participant.study_id) as study:
        if not study.participants.filter(pk=participant.pk, blocked_at=None).update(
            blocked_at=timezone.now()
        ):
            return
        _remove_work(study, participant, Assignment.Ending.BLOCKED)
        last_judged = participant.items.filter(
            state=Item.State.ANSWERED, position=study.items_per_dialogue, plausible=True
        ).filter(judged_turn__state=Turn.State.LIVE)
        # A reviewer's acceptance outranks a blocked person's judgement, so it stands.
        for dialogue in Dialogue.objects.filter(items__in=last_judged, state__in=Dialogue.LIVE):
            if dialogue.state != Dialogue.State.ACCEPTED or not dialogue.reviews_wanted:
                chains.cut_back(study, dialogue, study.items_per_dialogue, Turn.State.DROPPED)
        audit.record(actor, "participant.block", participant, study=study.pk)


def unblock(participant: Participant, actor: User | None) -> None:
    """Let a person take part again. Their earlier turns stay out."""
    participant.blocked_at = None
    participant.save(update_fields=["blocked_at"])
    audit.record(actor, "participant.unblock", participant, study=participant.study_id)


def withdraw(participant: Participant) -> None:
    """Erase a person's text, and revoke the versions that hold it. They keep their pay, so their id stays.

    It is recorded without reading any stored file. The erasure's job sees to those, however long it takes.
    """
    with locked(participant.study_id) as study:
        if not study.participants.filter(pk=participant.pk, withdrew_at=None).update(
            withdrew_at=timezone.now()
        ):
            return
        published = list(participant.turns.filter(published=True).order_by("created_at"))
        if published and study.corpus:
            written = [document for turn in published for document in _documents_with(study, turn)]
            reason = f"Participant {participant} withdrew"
            participant.erasure = erase_author(
                study.corpus, participant.pseudonym, written, published[0].created_at, reason
            )
            participant.save(update_fields=["erasure"])
        _remove_work(study, participant, Assignment.Ending.WITHDREW)
        participant.turns.update(text="", corrected_text="", fingerprint=None, gist=None)
        participant.items.update(reason="", unused_text="")
        _erase_remarks_on(participant)
        erase_remarks(participant)
        Flag.objects.filter(turn__author=participant).delete()
        enqueue(empty_write_ahead_log, key="collection.empty_write_ahead_log", again=True)
        audit.record(None, "participant.withdraw", participant, study=study.pk)
    if participant.erasure:
        try:
            revoke_holders(participant.erasure)
        except Exception:
            log.exception("The versions that held withdrawn text are left for its job to revoke.")


def _documents_with(study: Study, own: Turn) -> Iterator[documents.Document]:
    """Each way in which the turn's dialogue was ever complete with it, as written and as corrected."""
    turns = list(own.dialogue.turns.filter(published=True).select_related("author").order_by("pk"))
    for last in (turn for turn in turns if turn.position == study.turns):
        chain = {turn.position: turn for turn in turns if turn.pk <= last.pk}
        if chain.get(own.position) != own:
            continue
        for wording in (attrgetter("text"), attrgetter("shown_text")):
            said = [
                documents.Turn(turn.speaker, wording(turn), turn.author.pseudonym if turn.author else None)
                for _, turn in sorted(chain.items())
            ]
            yield documents.Document(document_id(own.dialogue_id), said)


def _erase_remarks_on(participant: Participant) -> None:
    """Whoever read a turn may have quoted or reworded it, and no search would find every paraphrase."""
    for turn in participant.turns.select_related("dialogue"):
        objections = turn.dialogue.items.filter(plausible=False, position__gt=turn.position)
        objections.update(reason="", unused_text="")
        turn.edits.all().delete()
        turn.dialogue.reviews.exclude(reason="").update(reason=ERASED_REASON)
    rejected = Dialogue.objects.filter(turns__author=participant).exclude(rejection_reason="")
    rejected.update(rejection_reason=ERASED_REASON)


def _remove_work(study: Study, participant: Participant, ending: Assignment.Ending) -> None:
    if unfinished := participant.unfinished_assignment():
        assignments.end(study, unfinished, ending)
    for turn in participant.turns.filter(state=Turn.State.LIVE).select_related("dialogue"):
        chains.cut_back(study, turn.dialogue, turn.position, Turn.State.DROPPED)
