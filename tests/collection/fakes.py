"""The fake platforms, with the parts that only a researcher's or a worker's browser would reach."""

import html
from typing import Any
from urllib.parse import parse_qsl, urlencode

from collection.simulation.fakes import prolific_state as state
from collection.simulation.fakes.mturk import SUBMIT_PATH, FakeMTurk
from collection.simulation.fakes.prolific import PROJECT, ROUTES, WORKSPACE, FakeProlific, _find
from collection.simulation.fakes.prolific_state import fee
from collection.simulation.fakes.server import FakeRequest, FakeResponse, Receipt

MORE_ROUTES = {
    "GET workspaces/": "workspaces",
    "GET workspaces/*/projects/": "projects",
    "GET filters/": "filters",
    "POST eligibility-count/": "eligible",
    "POST submissions/*/request-return/": "request_return",
}
COUNTRIES = {"0": "United Kingdom", "1": "United States", "2": "Ireland", "3": "Canada", "4": "Australia"}
FILTERS: list[dict[str, Any]] = [
    {"filter_id": "age", "title": "Age", "type": "range", "data_type": "integer", "min": 18, "max": 100},
    {
        "filter_id": "current-country-of-residence",
        "title": "Current Country of Residence",
        "question": "Where do you live?",
        "type": "select",
        "data_type": "ChoiceID",
        "choices": COUNTRIES,
    },
]
FRAME = (
    '<iframe title="HIT" src="{}" style="width:100%;height:95vh;border:0" '
    'sandbox="allow-forms allow-scripts allow-same-origin allow-popups"></iframe>'
)


class FullProlific(FakeProlific):
    routes = ROUTES | MORE_ROUTES
    filter_ids = frozenset(each["filter_id"] for each in FILTERS)

    def raise_reward(self, cents: int) -> None:
        """As a researcher does on its site for an underpaying study. Those approved get the difference."""
        with self.lock:
            (study,) = self.studies.values()
            rise, study.fields["reward"] = cents - study.fields["reward"], cents
            for submission in study.submissions:
                if submission.status == "APPROVED":
                    self.pay(Receipt(submission.id, submission.participant, rise, fee(rise)))
                    if self.behaviour.adjustments_are_bonuses:
                        submission.bonuses.append(rise)

    def _workspaces(self, query: dict[str, str]) -> Any:
        return {"results": [{"id": WORKSPACE, "title": "Rehearsal workspace"}]}

    def _projects(self, query: dict[str, str], workspace: str) -> Any:
        return {
            "results": _find(
                {WORKSPACE: [{"id": PROJECT, "title": "Rehearsals", "type": "PRIVATE"}]}, workspace
            )
        }

    def _filters(self, query: dict[str, str]) -> Any:
        offset = int(query.get("offset", 0))
        following = (
            f"{self.url}/api/v1/filters/?limit=1&offset={offset + 1}" if FILTERS[offset + 1 :] else None
        )
        return {"results": FILTERS[offset : offset + 1], "_links": {"next": {"href": following}}}

    def _eligible(self, body: dict[str, Any]) -> Any:
        return {"count": 120_000 // 3 ** len(body["filters"])}

    def _request_return(self, body: dict[str, Any], key: str) -> Any:
        submission = _find(self.submissions, key)
        submission.return_requested = state.now()
        return {"id": key, "participant": submission.participant, "return_requested": state.now()}


class FullMTurk(FakeMTurk):
    def respond(self, request: FakeRequest) -> FakeResponse:
        return super().respond(request) if self.operation(request) else self._workers_page(request)

    def _workers_page(self, request: FakeRequest) -> FakeResponse:
        """`/?worker=ID` accepts a HIT and frames it; with no worker, the frame is a preview."""
        if (request.method, request.path) == ("POST", SUBMIT_PATH):
            try:
                self._accept_form(dict(parse_qsl(request.body.decode())))
            except ValueError as error:
                return _page(400, str(error))
            return _page(200, "The HIT has been submitted.")
        if request.path != "/" or not self.hits:
            return _page(404, "Not found.")
        if "worker" in request.query:
            place = self.take_place(request.query["worker"])
            return _page(200, FRAME.format(html.escape(place.url)) if place else "No HITs are available.")
        hit = next(iter(self.hits.values()))
        preview = urlencode({"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE", "hitId": hit.id})
        return _page(200, FRAME.format(html.escape(f"{hit.url}?{preview}")))


def _page(status: int, content: str) -> FakeResponse:
    page = f'<!doctype html><html lang="en"><title>Fake Mechanical Turk</title>{content}</html>'
    return FakeResponse(status, page.encode(), {"Content-Type": "text/html; charset=utf-8"})
