"""Prolific's REST API on the wire: signing in, paging, and sorting failures by what they leave behind."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache, partial
from itertools import count
from typing import Any

import httpx

from collection.recruiters.connections import Connection
from collection.recruiters.errors import NotFound, OutcomeUnknown, RequestRefused, Unavailable

PAGE_SIZE = 100


class ProlificApi:
    def __init__(self, connection: Connection) -> None:
        connection.require(url_variable="TURNLOOM_PROLIFIC_URL", key_variables="TURNLOOM_PROLIFIC_TOKEN")
        self.connection = connection
        self.http = _client(connection)

    def get(self, path: str, **query: str | int) -> Any:
        return self.connection.retrying(lambda: self.read(self.send("GET", path, query=query)))

    def write(self, method: str, path: str, body: dict[str, Any]) -> Any:
        """A write that does no harm when repeated."""
        return self.connection.retrying(partial(self.write_once, method, path, body))

    def write_once(self, method: str, path: str, body: dict[str, Any]) -> Any:
        return self.read(self.send(method, path, body=body))

    def send(
        self, method: str, path: str, body: dict[str, Any] | None = None, query: dict[str, Any] | None = None
    ) -> httpx.Response:
        try:
            response = self.http.request(method, path, json=body, params=query)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            raise Unavailable("Prolific could not be reached. Nothing was sent.") from None
        except httpx.RequestError:
            raise OutcomeUnknown("A request went to Prolific, and no answer came back.") from None
        if not response.is_success:
            self._raise_failure(response)
        return response

    @staticmethod
    def read(response: httpx.Response) -> Any:
        try:
            return response.json(parse_float=Decimal)
        except ValueError:
            raise OutcomeUnknown("Prolific's answer could not be read.") from None

    def numbered_pages(self, path: str, **query: str) -> Iterator[list[dict[str, Any]]]:
        for number in count(1):
            try:
                page = self.get(path, page=number, page_size=PAGE_SIZE, **query)
            except NotFound:
                # The spec promises no `_links`; without them, only a 404 ends an exactly full last page.
                if number == 1:
                    raise
                return
            yield page["results"]
            if not (_has_next(page) if "_links" in page else len(page["results"]) == PAGE_SIZE):
                return

    def linked_pages(self, path: str, **query: str) -> list[dict[str, Any]]:
        page = self.get(path, **query)
        rows = list(page["results"])
        while _has_next(page) and page["results"]:
            # Only the query is taken from the link, so the token goes to no other host.
            page = self.get(path, **{**query, **httpx.URL(page["_links"]["next"]["href"]).params})
            rows += page["results"]
        return rows

    def _raise_failure(self, response: httpx.Response) -> None:
        status = response.status_code
        if status == 429:
            raise Unavailable("Prolific is busy and asked us to slow down.")
        if status >= 500 or status == 408:
            raise OutcomeUnknown(f"Prolific had a fault of its own (HTTP {status}).")
        if status == 401:
            # Not `RequestRefused`: a changed token should not fail every payment in the ledger.
            raise Unavailable("Prolific did not accept the token in TURNLOOM_PROLIFIC_TOKEN.")
        detail = self.connection.redact(_explanation(response))
        raise (NotFound if status == 404 else RequestRefused)(f"Prolific refused: {detail}")


@lru_cache(maxsize=4)
def _client(connection: Connection) -> httpx.Client:
    return httpx.Client(
        base_url=f"{connection.url}/api/v1/",
        headers={"Authorization": f"Token {connection.key}"},
        timeout=connection.timeout,
        # Plain HTTP has no use for certificates, which load slowly.
        verify=connection.url.startswith("https:"),
        trust_env=not connection.is_local,
    )


def _has_next(page: dict[str, Any]) -> bool:
    return bool((page.get("_links", {}).get("next") or {}).get("href"))


def _explanation(response: httpx.Response) -> str:
    try:
        detail = response.json()["error"]["detail"]
    except (ValueError, KeyError, TypeError):
        return f"HTTP {response.status_code}."
    return _flatten(detail)


def _flatten(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_flatten(problem)}" for name, problem in detail.items())
    return " ".join(map(_flatten, detail)) if isinstance(detail, list) else str(detail)
