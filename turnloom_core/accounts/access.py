"""Who may call what. Every view says so with `role_required` or `public`."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django_htmx.http import HTMX_STOP_POLLING
from ninja.errors import AuthorizationError
from ninja.security import HttpBearer

from turnloom_core.accounts.models import Owned, Role, User
from turnloom_core.accounts.tokens import find_token
from turnloom_core.foundation.forms import unsent
from turnloom_core.foundation.forms.tokens import page_address, turn_away

Thing = TypeVar("Thing", bound=Owned)
View = TypeVar("View", bound=Callable[..., Any])


class SignedInRequest(HttpRequest):
    """The type of a request that has passed `role_required` or `TokenAuth`."""

    user: User


def role_required(role: Role) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., HttpResponseBase]]:
    def guard(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @functools.wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _ask_to_log_in(request)
            if not request.user.has_role(role):
                raise PermissionDenied(f"This page is for {role}s.")
            if request.method == "POST":
                unsent.discard(request, request.get_full_path())
            return view(request, *args, **kwargs)

        guarded.required_role = role  # type: ignore[attr-defined]
        return guarded

    return guard


def _ask_to_log_in(request: HttpRequest) -> HttpResponseBase:
    login = redirect_to_login(page_address(request)).url
    if request.method == "GET" and "HX-Request" in request.headers:
        # A poll must not take the page away from someone who is typing in it.
        return render(request, "foundation/session_ended.html", {"login": login}, status=HTMX_STOP_POLLING)
    response = turn_away(request, login)
    if unsent.keep(request, response):
        messages.info(request, "Your session had ended. Log in to go on where you were.")
    return response


def public(view: View) -> View:
    """Open to anyone, or guarded by a secret in its own address."""
    view.required_role = None  # type: ignore[attr-defined]
    return view


def managed(request: SignedInRequest, thing: Thing) -> Thing:
    """Those with whom a thing is shared may look at it and use it, but not do what calls this."""
    if not thing.is_managed_by(request.user):
        raise PermissionDenied("Only its owner or an admin can do this.")
    return thing


class TokenAuth(HttpBearer):
    """Sets `request.user` from an API token."""

    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        found = find_token(token)
        if found is None:
            return None
        if found.prediction_only:
            raise AuthorizationError(message="This token is for prediction only.")
        if not found.user.has_role(self.role):
            raise AuthorizationError(message=f"This route is for {self.role}s.")
        request.user = found.user
        return found.user
