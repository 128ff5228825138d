"""Where a platform is and how to sign in to it."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TypeVar

from collection.recruiters.errors import OutcomeUnknown, RequestRefused, Unavailable

T = TypeVar("T")

ATTEMPTS = 3
PLAIN_ADDRESS = re.compile(r"https?://[A-Za-z0-9.-]+(:\d{1,5})?(/[!-~]*)?")


@dataclass(frozen=True)
class Connection:
    url: str
    worker_sites: tuple[str, ...]
    key: str = field(repr=False)
    secret: str = field(default="", repr=False)
    timeout: float = 20
    backoff: float = 1
    # How long the platform's own record may lag behind what it has done.
    lag_seconds: float = 30 * 60
    # It runs on this machine, so it needs no proxy, and may send people to a plain HTTP address.
    is_local: bool = False

    @property
    def lag(self) -> timedelta:
        return timedelta(seconds=self.lag_seconds)

    def retrying(self, call: Callable[[], T]) -> T:
        """Make a call that is safe to repeat, backing off when it gets no answer."""
        for attempt in range(ATTEMPTS - 1):
            try:
                return call()
            except (Unavailable, OutcomeUnknown):
                time.sleep(self.backoff * 2**attempt)
        return call()

    def redact(self, text: str) -> str:
        """Platforms quote requests in their errors, and our errors reach pages and logs."""
        for credential in filter(None, (self.key, self.secret)):
            text = text.replace(credential, "[hidden]")
        return text[:500]

    def require(self, *, url_variable: str, key_variables: str) -> None:
        if not self.url:
            raise RequestRefused("This study is offline, so it has no platform to call.")
        if not PLAIN_ADDRESS.fullmatch(self.url):
            raise RequestRefused(
                f"{url_variable} must be an address that begins with https:// and has no password."
            )
        # An HTTP library would quote a malformed header, credential and all, in its own error.
        if not (self.key and self.key.isascii() and self.key.isprintable()):
            raise RequestRefused(
                f"Set {key_variables} in the environment of the server and its workers, then restart."
            )


def _setting(name: str, default: str = "") -> str:
    return os.environ.get(f"TURNLOOM_{name}", "").strip() or default


def prolific_connection() -> Connection:
    return Connection(
        url=_setting("PROLIFIC_URL", "https://api.prolific.com").rstrip("/"),
        worker_sites=("https://app.prolific.com",),
        key=_setting("PROLIFIC_TOKEN"),
    )


def mturk_connection() -> Connection:
    sites = _setting("MTURK_WORKER_SITES", "https://www.mturk.com,https://workersandbox.mturk.com")
    return Connection(
        url=_setting("MTURK_ENDPOINT", "https://mturk-requester.us-east-1.amazonaws.com"),
        worker_sites=tuple(site.strip().rstrip("/") for site in sites.split(",")),
        key=_setting("MTURK_ACCESS_KEY_ID"),
        secret=_setting("MTURK_SECRET_ACCESS_KEY"),
    )
