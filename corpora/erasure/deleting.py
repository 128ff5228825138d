"""Deleting a whole corpus, and what other apps made from revoked versions."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from corpora.erasure.copies import descendants_of
from corpora.models import Corpus
from corpora.storage import folders
from corpora.tagging.chunks import delete_chunks
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.files import drop_abandoned_scratch
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown


def clear_derived() -> None:
    """Deletes the models and reports of revoked versions now. A command may have no worker to do it."""
    for name in settings.CORPUS_CLEARERS:
        import_string(name)()


def delete_corpus(corpus: Corpus, actor: User | None, shown: Shown = NOTHING_SHOWN) -> None:
    """Frees its name and revokes all its versions, and with them the models trained on them."""
    with transaction.atomic():
        corpus.lock()
        shown.check(current_version=corpus.current and corpus.current.number)
        # Erasure needs the original text to find its copies.
        if derived := ", ".join(sorted(other.name for other in descendants_of(corpus))):
            raise UserError(f"{corpus} cannot be deleted while corpora made from it remain: {derived}.")
        if corpus.is_being_erased:
            raise UserError(f"Text is being erased from {corpus}. Delete it when that has finished.")
        Corpus.objects.filter(pk=corpus.pk).update(deleted_at=timezone.now())
        corpus.versions.filter(revoked_at=None).update(revoked_at=timezone.now())
        detached = folders.detach_files(corpus.stored_versions)
        record(actor, "corpus.delete", corpus)
    delete_chunks(list(corpus.tag_chunks.defer("keys")))
    folders.discard(*detached)
    drop_abandoned_scratch()
