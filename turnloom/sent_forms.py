"""A form that is sent twice acts once, and the repeat gets the first one's response.

After a double click the browser shows only the second response, so it needs the first one's cookies and
messages, or the link that is shown only once. Responses are therefore stored, encrypted with a key that is
made from the form itself: the database alone gives away no secret and no text.
"""

import hashlib
import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from turnloom.models import SentForm
from turnloom_core.foundation.forms.tokens import page_address, sent_token
from turnloom_core.foundation.middleware import outage_page

REMEMBERED_FOR = timedelta(days=14)
SECONDS_TO_WAIT = 30


class ActOnce:
    """Middleware. It lies outside the session and message middleware, to see the cookies that they set."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            if request.method != "POST" or request.path.startswith("/api/") or not sent_token(request):
                return self.get_response(request)
            return self._respond(request)
        except (DatabaseError, OSError) as error:
            if response := outage_page(request, error):
                return response
            raise

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        key = _key_of(request)
        digest, cipher = hashlib.sha256(key).hexdigest(), Fernet(urlsafe_b64encode(key))
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while time.monotonic() < deadline:
            sent, is_first = SentForm.objects.get_or_create(digest=digest)
            if is_first:
                return self._act(request, sent, cipher)
            if sent.response:
                return _unpack(cipher.decrypt(sent.response))
            time.sleep(0.1)
        return render(request, "foundation/already_sent.html", {"page": page_address(request)}, status=409)

    def _act(self, request: HttpRequest, sent: SentForm, cipher: Fernet) -> HttpResponseBase:
        response = self.get_response(request)
        did_nothing = getattr(response, "did_nothing", response.status_code >= 400)
        if did_nothing or not isinstance(response, HttpResponse):
            sent.delete()  # It may be sent again once the cause is mended, and a download may be repeated.
        else:
            sent.response = cipher.encrypt(_pack(response)).decode()
            sent.save()
        SentForm.objects.filter(sent_at__lt=timezone.now() - REMEMBERED_FOR).delete()
        return response


def _key_of(request: HttpRequest) -> bytes:
    """The same fields from the same drawing of a page, in the same session."""
    files = [(name, [(file.name, file.size) for file in chosen]) for name, chosen in request.FILES.lists()]
    session = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    parts = [request.get_full_path(), session, list(request.POST.lists()), files]
    return hashlib.sha256(json.dumps(parts).encode()).digest()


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
