"""A participant's withdrawal, which erases their text from the study, its reviews, ledger and corpus."""

import logging
from collections.abc import Iterator
from operator import attrgetter

from django.db import OperationalError, connection
from django.utils import timezone

from collection.models import Assignment, Dialogue, Flag, Participant, Study, Turn
from collection.models.dialogues import document_id
from collection.payments.ledger.erasure import erase_remarks
from collection.workflow import people
from collection.workflow.locking import locked
from corpora import documents
from corpora.erasure.erasing import erase_author, revoke_affected_versions
from turnloom_core.accounts import audit
from turnloom_core.jobs.queue import enqueue
from turnloom_core.jobs.registry import job
from turnloom_core.jobs.running import Run

ERASED_REASON = "Erased when a participant withdrew."
log = logging.getLogger(__name__)


def withdraw(participant: Participant) -> None:
    """Erase a person's text, and revoke the versions that hold it. They keep their pay, so their id stays.

    It is recorded before any stored file is read, so a lost file cannot stop it. A job deletes the files.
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
        people.remove_work(study, participant, Assignment.Ending.WITHDREW)
        participant.turns.update(text="", corrected_text="", fingerprint=None, stem_hash=None)
        participant.items.update(reason="", unused_text="")
        _erase_remarks_on(participant)
        erase_remarks(participant)
        Flag.objects.filter(turn__author=participant).delete()
        enqueue(empty_write_ahead_log, key="collection.empty_write_ahead_log", again=True)
        audit.record(None, "participant.withdraw", participant, study=study.pk)
    if participant.erasure:
        try:
            revoke_affected_versions(participant.erasure)
        except Exception:
            log.exception("The versions that held withdrawn text are left for its job to revoke.")


def _documents_with(study: Study, own: Turn) -> Iterator[documents.Document]:
    """Every published form of the dialogue that held this turn, as written and as corrected."""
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
    """Erase all objections, edits and reasons that could quote or paraphrase the person's turns."""
    for turn in participant.turns.select_related("dialogue"):
        objections = turn.dialogue.items.filter(plausible=False, position__gt=turn.position)
        objections.update(reason="", unused_text="")
        turn.edits.all().delete()
        turn.dialogue.reviews.exclude(reason="").update(reason=ERASED_REASON)
    rejected = Dialogue.objects.filter(turns__author=participant).exclude(rejection_reason="")
    rejected.update(rejection_reason=ERASED_REASON)


@job("collection.empty_write_ahead_log", queue="quick")
def empty_write_ahead_log(run: Run) -> None:
    """SQLite overwrites erased text in its main file, but a quiet site's log would keep the old pages."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise OperationalError("The log is still being read.")
