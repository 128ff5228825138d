import logging
from collections.abc import Callable, Iterable

from django.db import DataError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string

from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.refusals import back_to_page
from turnloom_core.foundation.forms.tokens import sent_token
from turnloom_core.foundation.outages import describe_outage

log = logging.getLogger(__name__)

_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; frame-ancestors {}"
)


# The last two are how SQLite and PostgreSQL refuse, say, a forty-digit id among a form's choices.
REFUSALS = (UserError, OverflowError, DataError)


def refusal_message(refusal: Exception) -> str:
    return str(refusal) if isinstance(refusal, UserError) else "A value is too large to look up or to store."


def allow_framing(response: HttpResponseBase, origins: Iterable[str]) -> None:
    """Let these sites, and no others, show the response in a frame."""
    response["Content-Security-Policy"] = _POLICY.format(" ".join(origins))
    response.xframe_options_exempt = True  # type: ignore[attr-defined]


class ErrorPageMiddleware:
    """Sets the content security policy, and turns refusals and outages into a page."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        # PostgreSQL cannot look up a NUL. Forms check their own fields.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return HttpResponse("An address cannot hold a NUL.", status=400, content_type="text/plain")
        response = self.get_response(request)
        response.setdefault("Content-Security-Policy", _POLICY.format("'none'"))
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, REFUSALS):
            return outage_page(request, error)
        if (token := sent_token(request)) and token.user_id:
            return back_to_page(request, refusal_message(error))
        return render(request, "foundation/refusal.html", {"message": refusal_message(error)}, status=422)


def outage_page(request: HttpRequest, error: Exception) -> HttpResponse | None:
    if not (outage := describe_outage(error)):
        return None
    log.error("%s (%s)", outage, type(error).__name__)
    headers = {"Retry-After": "30", "Cache-Control": "no-store"}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": outage}, status=503, headers=headers)
    # Without the request, whose session is in the database.
    page = render_to_string("foundation/outage.html", {"outage": outage})
    return HttpResponse(page, status=503, headers=headers)
