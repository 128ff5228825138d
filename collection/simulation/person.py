"""One simulated person, who sees only what the pages show and answers through their forms."""

import html
import random
import re
import time
from collections.abc import Callable

import httpx

from collection.simulation.scripts import ScriptPool

TRIES = 20
# How often a careless person writes nonsense. They never read what they judge.
NONSENSE_SHARE = 0.5
COMES_BACK_SHARE = 0.6

HIDDEN_FIELD = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
_TURN = re.compile(r'<span class="said"[^>]*>(.*?)</span>')
_DO_MORE = re.compile(r'<form method="post" action="(/me/[^"]+)"')


class Person:
    def __init__(
        self, client: httpx.Client, script_pool: ScriptPool, rng: random.Random, careless: bool
    ) -> None:
        self.client, self.script_pool, self.rng, self.careless = client, script_pool, rng, careless
        client.cookies.clear()

    def take_part(self, url: str, leaves: Callable[[], bool]) -> str | None:
        """Follow a link to its end and return the last page, or None on leaving in the middle."""
        page = self._send("GET", url)
        while True:
            if 'id="item"' in page.text:
                if leaves():
                    return None
                page = self._answer(page)
            elif 'value="consent"' in page.text:
                page = self._submit(page, action="consent")
            elif 'id="join"' in page.text:
                page = self._submit(page)
            elif (more := _DO_MORE.search(page.text)) and self.rng.random() < COMES_BACK_SHARE:
                page = self._send("POST", page.url.join(more[1]))
            else:
                return page.raise_for_status().text

    def _answer(self, page: httpx.Response) -> httpx.Response:
        turns = [html.unescape(turn) for turn in _TURN.findall(page.text)]
        objects = bool(turns) and not self.careless and self.script_pool.is_nonsense(turns[-1])
        for attempt in range(TRIES):
            if objects:
                instead = self._write(turns[:-1], attempt)
                reply = self._submit(page, plausible="no", reason="It is not words.", instead=instead)
            else:
                text = self._write(turns, attempt) if 'name="text"' in page.text else ""
                reply = self._submit(page, plausible="yes", text=text)
            if reply.status_code != httpx.codes.UNPROCESSABLE_ENTITY:
                break
        return reply.raise_for_status()

    def _write(self, earlier: list[str], attempt: int) -> str:
        if self.careless and self.rng.random() < NONSENSE_SHARE:
            return self.script_pool.nonsense(self.rng)
        return self.script_pool.line(earlier, attempt)

    def _submit(self, page: httpx.Response, **fields: str) -> httpx.Response:
        return self._send("POST", page.url, dict(HIDDEN_FIELD.findall(page.text)) | fields)

    def _send(self, method: str, url: httpx.URL | str, form: dict[str, str] | None = None) -> httpx.Response:
        for attempt in range(TRIES):
            response = self.client.request(method, url, data=form)
            # The page asks them to reload: a platform could not confirm their place.
            if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                break
            time.sleep(0.05 * attempt)
        is_form_error = response.status_code == httpx.codes.UNPROCESSABLE_ENTITY
        return response if is_form_error else response.raise_for_status()
