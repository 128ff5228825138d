"""Every page and GET route. Nothing that a visit or its setting-up writes is kept."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client

from benchmarks.large_site.timing import Timing, timed
from collection.models import Assignment, Participant, Study
from collection.simulation.connecting import connect
from corpora.importing import uploads
from corpora.importing.adding import ImportRequest
from modeling.models import Report, StoredModel
from modeling.reports import publishing
from tests.collection.fakes import FullProlific
from tests.turnloom.furnished import page_routes
from turnloom.api import api
from turnloom_core.accounts import people
from turnloom_core.accounts.models import Role, User
from turnloom_core.accounts.tokens import create_token
from turnloom_core.jobs.running import run_now

REPEATS = 5
LAST_PAGE = "page=999999"
# What a route is asked for, if not just its bare address.
QUERIES = {
    "corpora/<int:pk>/search/": [
        *("q=garden", "q=the", "q=of+the", "q=gard*", "q=*ing", f"q=the&{LAST_PAGE}"),
        *("q=[NOUN]", "q={go}", "q=the+[ADJ]+[NOUN]", "q=the+*ing", "q=*e*+*a*"),
    ],
    "corpora/<int:pk>/documents/<int:number>/": ["", "tags=1"],
    "api/v1/corpora/<name>/concordance": ["q=garden"],
    "corpora/<int:pk>/documents/": ["", LAST_PAGE, "split=dev", "id=transcript-7"],
    "studies/<int:study_id>/dialogues/": ["", "state=accepted", LAST_PAGE],
    "studies/<int:study_id>/people/": ["", "only=lost", "q=person-7", LAST_PAGE],
    "studies/<int:study_id>/payments/entries/": ["", "state=owed", "person=person-7"],
    "api/v1/studies/<study_id>/dialogues": ["", "state=finished"],
}


def _addresses(admin: User) -> dict[str, str]:
    """By a name that both sites share. Corpus pages show the larger corpus."""
    report, request = Report.objects.get(), ImportRequest(name="upload")
    publishing.publish(report, admin, with_text=True)
    upload = uploads.receive([SimpleUploadedFile("notes.txt", b"Tea is ready.\n")], request, admin)
    run_now(uploads.request_preview(upload, request))
    everywhere = {
        "name": StoredModel.objects.get().name,
        "token": Participant.objects.get(pk=1).token,
        "code": Study.objects.get().code,
        "key": report.public_path.split("/")[2],
        "kind": "html",
        "slug": report.content["panels"][0]["slug"],
        "secret": people.invite(Role.ANNOTATOR, admin).split("/")[2],
    }
    by_route = {
        "corpora/<": {"pk": 2, "name": "transcripts"},
        "corpora/import/": {"pk": upload.pk},
        "work/": {"token": Assignment.objects.get(pk=1).token},
        "/new/": {"name": "comparison"},
        ":slug>": {"kind": "csv"},
    }
    schema = api.get_openapi_schema()["paths"]
    routes = [route for route, _ in page_routes()]
    routes += [path[1:].translate(str.maketrans("{}", "<>")) for path in schema if "get" in schema[path]]
    addresses = {}
    for route in routes:
        values = everywhere | {k: v for part in by_route if part in route for k, v in by_route[part].items()}
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda found, known=values: str(known.get(found[1], 1)), route)
        name = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: found[1].upper(), route)
        for query in QUERIES.get(route, [""]):
            addresses[f"/{name}?{query}".rstrip("?")] = f"/{path}?{query}"
    return addresses


def _fetch(client: Client, address: str) -> int:
    """A download is followed only as far as its first pieces: one that does not stream shows as slow."""
    response = client.get(address)
    if response.streaming:
        list(zip(range(3), response.streaming_content, strict=False))
    return response.status_code


def _visit(client: Client, addresses: dict[str, str]) -> dict[str, Timing | None]:
    timings: dict[str, Timing | None] = {}
    for name, address in addresses.items():
        status = _fetch(client, address)
        if status == HTTPStatus.OK:
            timings[name] = min(timed(_fetch, client, address)[1] for _ in range(REPEATS))
        elif status != HTTPStatus.METHOD_NOT_ALLOWED:
            timings[name] = None
    return timings


@contextmanager
def _on_prolific() -> Iterator[None]:
    Study.objects.update(recruiter=Study.Recruiter.PROLIFIC, simulated=True)
    with FullProlific() as fake:
        connect(Study.objects.get(), fake.url)
        yield


@transaction.atomic
def time_pages(matching: str) -> dict[str, Timing | None]:
    """The best of five visits after the first, or None for a route with nothing to show."""
    admin = User.objects.get(pk=1)
    client = Client(headers={"Host": "localhost", "Authorization": f"Bearer {create_token(admin, 'timing')}"})
    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    addresses = {name: address for name, address in _addresses(admin).items() if re.search(matching, name)}
    timings = _visit(client, addresses)
    with _on_prolific():
        paying = {name: each for name, each in addresses.items() if re.search("payments|recruiting", name)}
        for name, timing in _visit(client, paying).items():
            if timing:
                timings[f"{name} on Prolific" if timings[name] else name] = timing
    gc.collect()  # The downloads that were left half-read hold cursors.
    transaction.set_rollback(True)
    return timings
