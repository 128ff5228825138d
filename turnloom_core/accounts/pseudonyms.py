import hmac
from collections.abc import Callable

from turnloom_core.accounts.keys import PSEUDONYMS, site_key


def pseudonymiser() -> Callable[[str], str]:
    """A function from a person's id to a stable name that nobody without the site's key can link to it."""
    secret = site_key(PSEUDONYMS).encode()
    return lambda identity: "p-" + hmac.digest(secret, identity.encode(), "sha256").hex()[:16]
