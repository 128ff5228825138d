import functools
from collections.abc import Callable
from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from collection.models import Participant, Study
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role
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
