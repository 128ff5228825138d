"""Who may see a study, and what its sharing gives them."""

import functools
from collections.abc import Callable
from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from collection.models import Participant, Study
from collection.review.reviewers import set_reviewers
from collection.workflow.locking import locked
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role
from turnloom_core.accounts.sharing import SharingChange, SharingForm, change_sharing
from turnloom_core.foundation.web import public_url


def study_view(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """For a researcher who may see the study, which the view is given in place of its id."""

    @role_required(Role.RESEARCHER)
    @functools.wraps(view)
    def with_study(request: SignedInRequest, study_id: int, **kwargs: Any) -> HttpResponseBase:
        return view(request, get_object_or_404(Study.objects.visible_to(request.user), pk=study_id), **kwargs)

    return with_study


def personal_link(request: SignedInRequest, participant: Participant) -> str | None:
    """Only for the study's owner: it can withdraw the person, and whoever has seen it keeps it."""
    if not participant.study.is_managed_by(request.user):
        return None
    return public_url(request, participant.get_absolute_url())


class StudySharingForm(SharingForm):
    """A share includes the study's corpus. Whoever loses it also stops being a reviewer."""

    def save(self) -> SharingChange:
        # Read afresh, since its corpus may just have been made.
        with locked(self.thing.pk) as study:
            change = super().save()
            if study.corpus:
                change_sharing(study.corpus, add=change.gained, remove=change.lost, by=self.by)
            set_reviewers(study, set(study.reviewers.all()) - set(change.lost), self.by)
        return change
