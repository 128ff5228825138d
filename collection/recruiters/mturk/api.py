"""Mechanical Turk's API through boto3: paging, and sorting failures by what they leave behind."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    ConnectTimeoutError,
    EndpointConnectionError,
    SSLError,
)
from botocore.loaders import create_loader
from botocore.parsers import ResponseParserError

from collection.recruiters.connections import Connection
from collection.recruiters.errors import NotFound, OutcomeUnknown, PlatformError, RequestRefused, Unavailable

PAGE_SIZE = 100
CLOSED = (
    "Mechanical Turk could not be reached. Amazon closed the service on 30 September 2026; "
    "only a compatible service, named in TURNLOOM_MTURK_ENDPOINT, can answer. Nothing was sent or lost."
)
_SERVICE_DESCRIPTIONS = create_loader()  # Slow to read, so every client shares them.
THROTTLED = {"ThrottlingException", "ServiceUnavailable"}
NOT_SIGNED_IN = {"UnrecognizedClientException", "InvalidSignatureException", "AccessDeniedException"}


class AlreadyDone(RequestRefused):
    """A repeated request token: Mechanical Turk reports the repeat as an error."""


class MTurkApi:
    def __init__(self, connection: Connection) -> None:
        connection.require(
            url_variable="TURNLOOM_MTURK_ENDPOINT",
            key_variables="TURNLOOM_MTURK_ACCESS_KEY_ID and TURNLOOM_MTURK_SECRET_ACCESS_KEY",
        )
        self.connection = connection
        self.client = _client(connection)

    def call(self, operation: str, **parameters: Any) -> dict[str, Any]:
        """An operation that does no harm when repeated."""
        return self.connection.retrying(lambda: self.call_once(operation, **parameters))

    def call_once(self, operation: str, **parameters: Any) -> dict[str, Any]:
        try:
            return getattr(self.client, operation)(**parameters)
        except (EndpointConnectionError, ConnectTimeoutError):
            raise Unavailable(CLOSED) from None
        except ClientError as error:
            raise self._failure(error.response) from None
        except SSLError:
            raise OutcomeUnknown(
                "No secure connection to Mechanical Turk, which Amazon has closed."
            ) from None
        except (BotoCoreError, ResponseParserError):
            raise OutcomeUnknown("A request went to Mechanical Turk, and no answer came back.") from None

    def pages(self, operation: str, key: str, **parameters: Any) -> Iterator[dict[str, Any]]:
        while True:
            page = self.call(operation, MaxResults=PAGE_SIZE, **parameters)
            yield from page.get(key, [])
            if not page.get("NextToken"):
                return
            parameters["NextToken"] = page["NextToken"]

    def create_hit(self, parameters: dict[str, Any], token: str) -> bool:
        """False if this token has made a HIT already."""
        try:
            self.call("create_hit", UniqueRequestToken=token, **parameters)
        except AlreadyDone:
            return False
        return True

    def own_qualification(self, name: str, description: str) -> str:
        """The id of our qualification of this name, which is created if there is none."""

        def find_or_create() -> str:
            ours = {"Query": name.split()[-1], "MustBeRequestable": False, "MustBeOwnedByCaller": True}
            for qualification in self.pages("list_qualification_types", "QualificationTypes", **ours):
                if qualification["Name"] == name:
                    return qualification["QualificationTypeId"]
            fields = {"Name": name, "Description": description, "QualificationTypeStatus": "Active"}
            return self.call_once("create_qualification_type", **fields)["QualificationType"][
                "QualificationTypeId"
            ]

        return self.connection.retrying(find_or_create)

    def _failure(self, response: dict[str, Any]) -> PlatformError:
        status, code = response["ResponseMetadata"]["HTTPStatusCode"], response["Error"].get("Code", "")
        message = self.connection.redact(response["Error"].get("Message") or code)
        reason = response.get("TurkErrorCode") or ""
        if status >= 500:
            return OutcomeUnknown(f"Mechanical Turk had a fault of its own (HTTP {status}).")
        if status == 429 or code in THROTTLED:
            return Unavailable("Mechanical Turk is busy and asked us to slow down.")
        if status in (404, 410):
            return Unavailable(CLOSED)
        if code in NOT_SIGNED_IN:
            return Unavailable("Mechanical Turk did not accept the keys in the environment.")
        if reason.endswith("DoesNotExist"):
            return NotFound(f"Mechanical Turk refused: {message}")
        return (AlreadyDone if reason.endswith("AlreadyExists") else RequestRefused)(
            f"Mechanical Turk refused: {message}"
        )


@lru_cache(maxsize=4)
def _client(connection: Connection) -> Any:
    # The machine's own AWS profiles and roles (which may hold its S3 keys) are never consulted.
    unread = (None, None, os.devnull, None)
    core = botocore.session.Session(
        {"profile": (None, None, None, None), "config_file": unread, "credentials_file": unread}
    )
    core.register_component("data_loader", _SERVICE_DESCRIPTIONS)
    config = Config(
        connect_timeout=connection.timeout,
        read_timeout=connection.timeout,
        # boto3's own retries would hide whether the first attempt was answered.
        retries={"total_max_attempts": 1},
        defaults_mode="legacy",
        proxies={} if connection.is_local else None,
    )
    return boto3.Session(botocore_session=core).client(
        "mturk",
        region_name="us-east-1",
        endpoint_url=connection.url,
        aws_access_key_id=connection.key,
        aws_secret_access_key=connection.secret,
        config=config,
    )
