"""Naming the accounts that may review a study, besides those who run it."""

from collections.abc import Iterable

from django.core.exceptions import PermissionDenied

from collection.models import Study
from collection.workflow.locking import locked
from turnloom_core.accounts import audit
from turnloom_core.accounts.models import User


def set_reviewers(study: Study, users: Iterable[User], actor: User | None) -> None:
    """Only the owner may change them, since whoever a colleague named would outlast the colleague's share."""
    with locked(study.pk):
        before, after = set(study.reviewers.all()), {user for user in users if user.pk != study.owner_id}
        gained, lost = after - before, {user for user in before - after if user.pk != study.owner_id}
        if (gained or lost) and actor and not study.is_managed_by(actor):
            raise PermissionDenied("Only the study's owner or an admin can choose its reviewers.")
        study.reviewers.set(after)
        for action, people in {"reviewer.add": gained, "reviewer.remove": lost}.items():
            for email in sorted(person.email for person in people):
                audit.record(actor, action, study, person=email, kind=study.audit_kind(), id=study.pk)
