"""The signed field that `{% form_token %}` puts in a form: which page it was on, and who saw that page."""

import secrets
from typing import NamedTuple

from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.encoding import iri_to_uri
from django.utils.http import escape_leading_slashes
from django_htmx.http import HttpResponseClientRedirect

FIELD = "form_token"


class FormToken(NamedTuple):
    page: str
    user_id: int | None
    nonce: str  # New each time the page is drawn, so a repeat can be told from doing the same thing again.


def new_token(request: HttpRequest | None) -> str:
    """Participants' pages are drawn without a request."""
    page, user_id = (page_address(request), request.user.pk) if request else ("", None)
    return signing.dumps(FormToken(page, user_id, secrets.token_urlsafe(16)), salt=FIELD)


def sent_token(request: HttpRequest) -> FormToken | None:
    if request.content_type not in ("application/x-www-form-urlencoded", "multipart/form-data"):
        return None
    try:
        return FormToken(*signing.loads(request.POST.get(FIELD, ""), salt=FIELD))
    except signing.BadSignature:
        return None


def page_address(request: HttpRequest) -> str:
    """The page that the person is looking at, which may differ from the address that was requested."""
    token = sent_token(request)
    address = token.page if token else _page_in_headers(request)
    return escape_leading_slashes(address or request.get_full_path())


def _page_in_headers(request: HttpRequest) -> str:
    header = "HX-Current-URL" if request.method == "GET" else "Referer"
    address, site = request.headers.get(header, ""), request.build_absolute_uri("/")
    return iri_to_uri(address[len(site) - 1 :]) if address.startswith(site) else ""


def turn_away(request: HttpRequest, address: str) -> HttpResponse:
    """Turn a form away, to a whole page even when htmx asked for a part of one."""
    is_partial = "HX-Request" in request.headers
    response = HttpResponseClientRedirect(address) if is_partial else HttpResponseRedirect(address)
    response.did_nothing = True  # type: ignore[union-attr]  # So the same form may be sent again.
    return response
