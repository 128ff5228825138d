"""The REST API: each app's router, under one schema and one way of refusing."""

import json
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.views.defaults import page_not_found
from ninja import NinjaAPI
from ninja.parser import Parser

from turnloom_core.accounts.access import public
from turnloom_core.foundation.middleware import REFUSALS, refusal_message


class StorableJSON(Parser):
    """Refuses what JSON can spell and a database cannot hold: NULs and lone surrogates."""

    def parse_body(self, request: HttpRequest) -> Any:
        body = json.loads(request.body)
        if b"\\u" in request.body:
            spelled = json.dumps(body, ensure_ascii=False).encode()
            if b"\\u0000" in spelled.replace(b"\\\\", b""):
                raise ValueError("text cannot hold a NUL")
        return body


api = NinjaAPI(
    title="Turnloom",
    version="1",
    description="Send `Authorization: Bearer TOKEN`. Make a token on your account page.",
    parser=StorableJSON(),
    docs_url=None,
    docs_decorator=public,
    urls_namespace="api",
)
# Modeling first: routes are tried in order, and prediction is called at every keystroke.
for app in ("modeling", "collection", "collection.review", "corpora", "turnloom_core.jobs"):
    api.add_router("", f"{app}.api.router")


def refuse(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": refusal_message(error)}, status=422)


for refusal in REFUSALS:
    api.add_exception_handler(refusal, refuse)


@api.exception_handler(PermissionDenied)
def forbid(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return page_not_found(request, exception)
    detail = "There is no such route. /api/v1/openapi.json lists them."
    return api.create_response(request, {"detail": detail}, status=404)
