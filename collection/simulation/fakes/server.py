"""What the fakes share: a loopback HTTP server that injects faults, and receipts for what was paid."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from httpx import Request, Response

from collection.recruiters.connections import Connection
from collection.simulation.fakes.faults import TAKES_EFFECT, TIME_OUTS, Fault, Faults

LONGEST_HANG = 120
FAKE_KEY, FAKE_SECRET = "fake-key", "fake-secret"


@dataclass(frozen=True)
class Place:
    """A place that one person has taken, and the address they are sent to."""

    external_id: str
    person: str
    url: str


@dataclass(frozen=True)
class Receipt:
    external_id: str
    person: str
    cents: int
    fee_cents: int


def fake_connection(url: str) -> Connection:
    """Reads nothing from the environment, so a simulation cannot reach a real account."""
    quick = {"timeout": 2, "backoff": 0.01, "lag_seconds": 0.5}
    return Connection(url, (url,), FAKE_KEY, FAKE_SECRET, is_local=True, **quick)


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost")


class FakePlatform(ABC):
    # The operations at which faults matter most.
    opens_places: ClassVar[str]
    approves: ClassVar[str]
    pays_bonus: ClassVar[str]

    def __init__(self, funds_cents: int = 10**10, seed: int = 0) -> None:
        self.funds_cents = funds_cents
        self.spent_cents = 0
        self.receipts: list[Receipt] = []
        self.faults = Faults(seed)
        self.lock = threading.RLock()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.closed = True
        self._server.shutdown()
        self._server.server_close()

    def pay(self, receipt: Receipt) -> None:
        self.receipts.append(receipt)
        self.spent_cents += receipt.cents + receipt.fee_cents

    @abstractmethod
    def operation(self, request: Request) -> str:
        """The name that faults are planned under, or "" for a page that people open."""

    @abstractmethod
    def respond(self, request: Request) -> Response: ...

    @abstractmethod
    def failure(self, throttled: bool) -> Response: ...

    @abstractmethod
    def take_place(self, person: str) -> Place | None:
        """Give this person a place, if one is on offer to them."""

    @abstractmethod
    def submit(self, place: Place, url: str = "", fields: Mapping[str, str] | None = None) -> None:
        """Follow a finish page's link or form. Raises ValueError if the platform would not take it."""

    @abstractmethod
    def leave(self, place: Place, timed_out: bool = False) -> None: ...

    @abstractmethod
    def submitted(self) -> dict[tuple[str, str], int]:
        """The reward in cents of each (visit, person) that did the study and was not rejected."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    closed = False

    def __init__(self, fake: FakePlatform) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.fake = fake


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError, TimeoutError):
            super().handle()

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = self.server.fake.url + self.path
        request = Request(self.command, url, headers=self.headers.items(), content=body)
        fault, response = self._process(request)
        if fault in TIME_OUTS:
            self._hang_until_the_client_leaves()
        if response is None:
            self.close_connection = True
            return
        self.send_response(response.status_code)
        for name, value in {"content-length": "0", **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.content)

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def _process(self, request: Request) -> tuple[Fault | None, Response | None]:
        fake = self.server.fake
        if self.server.closed:
            return None, None
        with fake.lock:
            operation = fake.operation(request)
            fault = fake.faults.draw(operation) if operation else None
            if fault is None:
                return None, fake.respond(request)
            if fault in TAKES_EFFECT:
                fake.respond(request)
        answered = fault in (Fault.THROTTLE, Fault.ERROR_BEFORE, Fault.ERROR_AFTER)
        return fault, fake.failure(fault == Fault.THROTTLE) if answered else None

    def _hang_until_the_client_leaves(self) -> None:
        self.server.fake.faults.hanging.set()
        self.connection.settimeout(LONGEST_HANG)
        self.connection.recv(1)

    def log_message(self, *arguments: Any) -> None:
        pass
