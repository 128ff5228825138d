"""The site's secrets. They are rows, so that every host and every backup has the same ones."""

import secrets

from turnloom_core.accounts.models import SiteKey

SIGNING, PSEUDONYMS = "signing", "pseudonyms"


def site_key(name: str) -> str:
    return SiteKey.objects.get_or_create(name=name, defaults={"secret": secrets.token_hex(32)})[0].secret


def signing_key() -> str:
    """A migration creates it: processes cache it, so it must not come from a transaction that rolls back."""
    return site_key(SIGNING)
