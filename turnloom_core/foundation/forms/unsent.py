"""A form that was sent after its session ended is kept, to be sent again with one click.

It may hold a dialogue's text, which erasure could not reach here. So the session holds it encrypted, and
only the browser has the key.
"""

import json
from contextlib import suppress
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from turnloom_core.foundation.forms import tokens

_SESSION_KEY, _COOKIE = "unsent_forms", "unsent_forms_key"
_KEPT_FOR_SECONDS = 24 * 3600
_MOST_CHARACTERS = 1_000_000


def keep(request: HttpRequest, response: HttpResponse) -> bool:
    """Only a token signed for a person is trusted, so another site cannot plant a form in their session."""
    token = tokens.sent_token(request)
    if token is None or token.user_id is None:
        return False
    fields, action = repeatable_fields(request), request.get_full_path()
    form = {
        "user": token.user_id,
        "page": tokens.page_address(request),
        "action": action,
        "is_whole": fields is not None,
        "fields": [pair for pair in fields or [] if pair[0] not in ("csrfmiddlewaretoken", tokens.FIELD)],
    }
    kept = _read(request)
    key = request.COOKIES[_COOKIE] if kept else Fernet.generate_key().decode()
    _write(request, [*_without(kept, action), form], key)
    secure = request.is_secure()
    response.set_cookie(_COOKIE, key, _KEPT_FOR_SECONDS, secure=secure, httponly=True, samesite="Lax")
    return True


def repeatable_fields(request: HttpRequest) -> list[tuple[str, str]] | None:
    """What was sent, unless a page could not send it again: files, passwords or a great deal of text."""
    fields = [(name, value) for name, values in request.POST.lists() for value in values]
    is_secret = any("password" in name for name, _ in fields)
    is_large = sum(len(value) for _, value in fields) > _MOST_CHARACTERS
    return None if request.FILES or is_secret or is_large else fields


def waiting(request: HttpRequest) -> list[dict[str, Any]]:
    if not request.user.is_authenticated:
        return []
    return [form for form in _read(request) if form["user"] == request.user.pk]


def discard(request: HttpRequest, action: str) -> None:
    if kept := _read(request):
        _write(request, _without(kept, action), request.COOKIES[_COOKIE])


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Logging in again, perhaps in another tab, outdates the CSRF token of every page already open."""
    token = tokens.sent_token(request)
    if token and keep(request, response := tokens.turn_away(request, token.page)):
        return response
    return render(request, "403_csrf.html", {"page": token and token.page}, status=403)


def _without(forms: list[dict[str, Any]], action: str) -> list[dict[str, Any]]:
    return [form for form in forms if form["action"] != action]


def _read(request: HttpRequest) -> list[dict[str, Any]]:
    with suppress(KeyError, ValueError, InvalidToken):
        return json.loads(Fernet(request.COOKIES[_COOKIE]).decrypt(request.session[_SESSION_KEY]))
    return []


def _write(request: HttpRequest, forms: list[dict[str, Any]], key: str) -> None:
    request.session[_SESSION_KEY] = Fernet(key).encrypt(json.dumps(forms).encode()).decode()
