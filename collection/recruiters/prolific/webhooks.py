"""Subscribing to Prolific's events, and checking that one came from Prolific."""

import base64
import hmac
from typing import Any

from collection.recruiters.errors import RequestRefused
from collection.recruiters.prolific.recruiter import Prolific

EVENT = "submission.status.change"
SUBSCRIPTIONS = "hooks/subscriptions/"


def read_secret(prolific: Prolific) -> str:
    """The workspace's signing secret, or "" if it has none."""
    secrets = prolific.api.get("hooks/secrets/", workspace_id=prolific.workspace)["results"]
    return secrets[0]["value"] if secrets else ""


def subscribe(prolific: Prolific, target_url: str) -> None:
    prolific.connection.retrying(lambda: _subscribe(prolific, target_url))


def _subscribe(prolific: Prolific, target_url: str) -> None:
    api, workspace = prolific.api, prolific.workspace
    # A new secret replaces the old one, which the lab's other tools may be using.
    if not read_secret(prolific):
        api.write_once("POST", "hooks/secrets/", {"workspace_id": workspace})
    wanted = {"workspace_id": workspace, "event_type": EVENT, "target_url": target_url}

    def ours(rows: list[dict[str, Any]], enabled: bool) -> list[str]:
        matching = [row for row in rows if wanted.items() <= row.items()]
        return [row["id"] for row in matching if bool(row.get("is_enabled")) == enabled]

    if ours(api.linked_pages(SUBSCRIPTIONS, workspace_id=workspace), enabled=True):
        return
    # The list holds only enabled ones unless it is asked otherwise. These are left from failed attempts.
    for key in ours(
        api.linked_pages(SUBSCRIPTIONS, workspace_id=workspace, is_enabled="false"), enabled=False
    ):
        api.send("DELETE", f"{SUBSCRIPTIONS}{key}/")
    reply = api.send("POST", SUBSCRIPTIONS, wanted)
    created = api.read(reply)
    confirmation = {"secret": reply.headers.get("X-Hook-Secret", "")}
    for key in ours(created.get("results", [created]), enabled=False):
        api.write_once("POST", f"{SUBSCRIPTIONS}{key}/", confirmation)
    if not ours(api.linked_pages(SUBSCRIPTIONS, workspace_id=workspace), enabled=True):
        raise RequestRefused(
            "Prolific did not turn the webhook on. Turnloom still reads it every half minute."
        )


def is_signed(secret: str, timestamp: str, body: bytes, signature: str) -> bool:
    expected = base64.b64encode(hmac.digest(secret.encode(), timestamp.encode() + body, "sha256"))
    return bool(secret) and hmac.compare_digest(expected, signature.encode())
