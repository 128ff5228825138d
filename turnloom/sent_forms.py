"""A form that is sent twice acts once, and the repeat gets the first one's response.

After a double click the browser shows only the second response, so it needs the first one's cookies and
messages, or the link that is shown only once. Responses are therefore stored, encrypted with a key that is
made from the form itself: the database alone gives away no secret and no text.
"""

import hashlib
import json
import secrets
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from turnloom.models import SentForm
from turnloom_core.foundation.forms.tokens import FormToken, page_address, sent_token
from turnloom_core.foundation.forms.unsent import repeatable_fields
from turnloom_core.foundation.middleware import outage_page

REMEMBERED_FOR = timedelta(days=14)
LONGEST_WAIT = timedelta(seconds=30)
# A later repeat comes from Back or a reload, and the first response might no longer be true.
DOUBLE_CLICK = timedelta(seconds=10)


class IdempotentFormMiddleware:
    """It lies outside the session and message middleware, to see the cookies that they set."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            is_form = request.method == "POST" and not request.path.startswith("/api/")
            token = sent_token(request) if is_form else None
            return self._respond(request, token) if token else self.get_response(request)
        except (DatabaseError, OSError) as error:
            if response := outage_page(request, error):
                return response
            raise

    def _respond(self, request: HttpRequest, token: FormToken) -> HttpResponseBase:
        digest, cipher = _identify(request, request.COOKIES.get(settings.SESSION_COOKIE_NAME))
        while True:
            sent, is_first = SentForm.objects.get_or_create(digest=digest)
            if is_first:
                return self._act(request, sent)
            age = timezone.now() - sent.sent_at
            # A participant who reloads after a dropped connection must get back to their own work.
            if sent.response and (age < DOUBLE_CLICK or token.user_id is None):
                return _unpack(cipher.decrypt(sent.response))
            if age > LONGEST_WAIT and token.user_id is None:
                # The first request died, as in an outage. A visitor's forms are all safe to try again.
                SentForm.objects.filter(digest=digest, sent_at=sent.sent_at).delete()
            elif sent.response or age > LONGEST_WAIT:
                return _already_sent(request, was_answered=bool(sent.response))
            time.sleep(0.1)

    def _act(self, request: HttpRequest, sent: SentForm) -> HttpResponseBase:
        response = self.get_response(request)
        did_nothing = getattr(response, "did_nothing", response.status_code >= 400)
        with suppress(DatabaseError):  # The action is over, and its own response says how it went.
            if did_nothing or not isinstance(response, HttpResponse):
                sent.delete()  # It may be sent again once the cause is mended, and so may a download.
            else:
                _remember(request, response)
            SentForm.objects.filter(sent_at__lt=timezone.now() - REMEMBERED_FOR).delete()
        return response


def _identify(request: HttpRequest, session: str | None) -> tuple[str, Fernet]:
    """A repeat has the same fields from the same drawing of a page, in the same session."""
    files = [(name, [(file.name, file.size) for file in chosen]) for name, chosen in request.FILES.lists()]
    parts = [request.get_full_path(), session, list(request.POST.lists()), files]
    key = hashlib.sha256(json.dumps(parts).encode()).digest()
    return hashlib.sha256(key).hexdigest(), Fernet(urlsafe_b64encode(key))


def _remember(request: HttpRequest, response: HttpResponse) -> None:
    """Logging in changes the session's cookie, and a second click may carry either."""
    name = settings.SESSION_COOKIE_NAME
    sessions, packed = {request.COOKIES.get(name)}, _pack(response)
    if name in response.cookies:
        sessions.add(response.cookies[name].value)
    for session in sessions:
        digest, cipher = _identify(request, session)
        SentForm(digest, cipher.encrypt(packed).decode(), timezone.now()).save()


def _already_sent(request: HttpRequest, was_answered: bool) -> HttpResponse:
    """One more field makes it a new form, for someone who does mean to send it again."""
    fields = repeatable_fields(request)
    context = {
        "page": page_address(request),
        "was_answered": was_answered,
        "fields": fields and [*fields, ("sent_again", secrets.token_hex(8))],
    }
    return render(request, "foundation/already_sent.html", context, status=409)


def _pack(response: HttpResponse) -> bytes:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    body = response.content.decode("latin-1")  # Any bytes survive this.
    return json.dumps([response.status_code, dict(response.headers), cookies, body]).encode()


def _unpack(packed: bytes) -> HttpResponse:
    status, headers, cookies, body = json.loads(packed)
    response = HttpResponse(body.encode("latin-1"), status=status, headers=headers)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response
