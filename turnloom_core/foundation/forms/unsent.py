"""A form that was sent after its session ended waits on its own page, to be sent again with one click."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from turnloom_core.foundation.forms import tokens

_SESSION_KEY = "unsent_form"
_MOST_CHARACTERS = 1_000_000


def keep(request: HttpRequest) -> None:
    """Only a token signed for a person is trusted, so another site cannot plant a form in their session."""
    token = tokens.sent_token(request)
    if token is None or token.user_id is None:
        return
    fields = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name not in ("csrfmiddlewaretoken", tokens.FIELD)
    ]
    is_secret = any("password" in name for name, _ in fields)
    is_too_large = request.FILES or sum(len(value) for _, value in fields) > _MOST_CHARACTERS
    kept = {} if is_secret or is_too_large else {"action": request.get_full_path(), "fields": fields}
    request.session[_SESSION_KEY] = {"user": token.user_id, **kept}


def take(request: HttpRequest) -> dict[str, Any] | None:
    if not request.user.is_authenticated:
        return None
    form = request.session.pop(_SESSION_KEY, None)
    return form if form and form["user"] == request.user.pk else None


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Logging in again, perhaps in another tab, outdates the CSRF token of every page already open."""
    token = tokens.sent_token(request)
    if token is None or token.user_id is None:
        return render(request, "403_csrf.html", {"page": token and token.page}, status=403)
    keep(request)
    return tokens.turn_away(request, token.page)
