from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from turnloom_core.accounts.models import Role

SECTIONS = [
    ("Studies", "collection:studies", Role.RESEARCHER),
    ("Review", "review:studies", Role.ANNOTATOR),
    ("Corpora", "corpora:list", Role.RESEARCHER),
    ("Reports", "modeling:reports", Role.RESEARCHER),
    ("Models", "modeling:models", Role.RESEARCHER),
    ("Playground", "modeling:playground", Role.RESEARCHER),
    ("People", "accounts:people", Role.ADMIN),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    # A callable, so that participants' pages, which show no navigation, never read a session.
    return {"navigation": lambda: list(_links(request))}


def _links(request: HttpRequest) -> Iterator[dict[str, Any]]:
    for label, name, role in SECTIONS:
        if request.user.is_authenticated and request.user.has_role(role):
            url = reverse(name)
            yield {"label": label, "url": url, "current": request.path.startswith(url)}
