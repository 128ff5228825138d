"""Prolific's webhooks: subscriptions, and signed events that can repeat and arrive out of order."""

import base64
import hmac
import json
import time
from contextlib import suppress
from typing import Any

import httpx

from collection.simulation.fakes.faults import Faults
from collection.simulation.fakes.prolific_state import FakeSubmission, ProlificError, new_id
from collection.simulation.fakes.server import is_loopback

STATUS_CHANGE = "submission.status.change"


class Events:
    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self.secret = ""
        self.subscriptions: dict[str, dict[str, Any]] = {}
        self._confirmations: dict[str, str] = {}
        self._waiting: list[tuple[str, str, bytes]] = []

    def subscribe(self, fields: dict[str, Any]) -> tuple[dict[str, Any], str]:
        if not self.secret:
            raise ProlificError("Create a secret for the workspace first.")
        # Prolific wants a public https address. A fake must never call one.
        if not is_loopback(fields["target_url"]):
            raise ProlificError({"target_url": ["This fake delivers to loopback addresses only."]})
        key = new_id()
        self.subscriptions[key] = {**fields, "id": key, "is_enabled": False}
        self._confirmations[key] = new_id()
        return self.subscriptions[key], self._confirmations[key]

    def confirm(self, key: str, secret: str) -> dict[str, Any]:
        if self._confirmations.get(key) != secret:
            raise ProlificError("That is not the subscription's X-Hook-Secret.")
        self.subscriptions[key]["is_enabled"] = True
        return self.subscriptions[key]

    def announce(self, submission: FakeSubmission) -> None:
        event = {
            "resource_id": submission.id,
            "event_type": STATUS_CHANGE,
            "participant_id": submission.participant,
            "status": submission.status,
        }
        for subscription in self.subscriptions.values():
            if subscription["is_enabled"] and subscription["event_type"] == STATUS_CHANGE:
                self._waiting.append((subscription["target_url"], new_id(), json.dumps(event).encode()))

    def deliver(self) -> list[int]:
        """Post the waiting events, and return the status of each delivery that was answered."""
        events = [self._waiting.pop(0) for _ in range(len(self._waiting))]
        if self.faults.rate and events:
            events.append(self.faults.random.choice(events))
            self.faults.random.shuffle(events)
            self.faults.injected["repeated and reordered events"] += 1
        statuses = []
        for event in events:
            with suppress(httpx.TransportError):
                statuses.append(self._post(*event))
        return statuses

    def _post(self, url: str, event_id: str, body: bytes) -> int:
        timestamp = str(int(time.time()))
        digest = hmac.digest(self.secret.encode(), timestamp.encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "X-Event-ID": event_id,
            "X-Prolific-Request-Timestamp": timestamp,
            "X-Prolific-Request-Signature": base64.b64encode(digest).decode(),
        }
        # Plain HTTP on loopback: no proxy, and no certificates to load.
        reply = httpx.post(url, content=body, headers=headers, timeout=30, trust_env=False, verify=False)
        return reply.status_code
