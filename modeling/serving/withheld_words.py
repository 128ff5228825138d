"""An owner's additions to the obscenities that their models do not offer."""

from collections.abc import Iterable

from django.db import transaction

from modeling.models import Follow
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User


@transaction.atomic
def set_withheld_words(follow: Follow, entries: Iterable[str], actor: User | None) -> list[str]:
    """Replaces them, for every model of the follow, from the next key on."""
    from modeling.lm.withheld import checked_words

    words = checked_words(entries)
    follow.withheld_words = "\n".join(words)
    follow.save(update_fields=["withheld_words"])
    record(actor, "follow.withhold", follow, words=len(words))
    return words
