from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from modeling.models import Replay
from modeling.reports.replays import Recording
from turnloom_core.foundation.web import page_of


def replay_context(request: HttpRequest, replays: QuerySet[Replay]) -> dict[str, Any]:
    """The document that `?corpus=`, `?model=` and `?page=` ask for."""
    choices = list(replays.select_related("version__corpus").order_by("pk"))
    if not choices:
        raise Http404
    replay = next((each for each in choices if str(each.version_id) == request.GET.get("corpus")), choices[0])
    model = next((at for at, name in enumerate(replay.names) if name == request.GET.get("model")), 0)
    recording = Recording(replay)
    page = page_of(request, range(recording.text.document_count), 1)
    typings = recording.typings(page.number - 1)
    return {
        "choices": choices,
        "replay": replay,
        "model": replay.names[model],
        "page": page,
        "typing": typings[model],
        "totals": list(zip(replay.names, typings, strict=True)),
    }
