"""An owner's permission for others to use models that learnt from a corpus."""

from django.db import transaction

from corpora.models import Corpus
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User


@transaction.atomic
def allow_shared_models(corpus: Corpus, allowed: bool, actor: User | None) -> None:
    corpus.models_shared = allowed
    if Corpus.objects.filter(pk=corpus.pk, models_shared=not allowed).update(models_shared=allowed):
        record(actor, "corpus.allow_models" if allowed else "corpus.forbid_models", corpus)
