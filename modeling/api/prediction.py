from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Field, Router, Schema
from ninja.errors import HttpError
from ninja.security import HttpBearer

from modeling.serving import grants, live


class PredictionAuth(HttpBearer):
    """Takes any token, those for prediction only among them."""

    def authenticate(self, request: HttpRequest, token: str) -> grants.Grant | None:
        assert request.resolver_match
        return grants.grant_for(token, request.resolver_match.kwargs["name"])


class WordsOut(Schema):
    words: list[str]
    prefix: str = Field(description="The letters at the end of the text that a chosen word replaces.")
    model: str = Field(description="The name and version of the model that answered.")
    label: str = Field(description="Says so if it was trained on simulated or model-written text.")


router = Router(auth=PredictionAuth(), tags=["prediction"])


@router.post("/models/{name}/predict", response=WordsOut)
def predict(request: HttpRequest, name: str, typing: live.Typing) -> HttpResponse:
    """Send the whole conversation each time. Nothing that is typed is stored or logged."""
    grant: grants.Grant = request.auth  # type: ignore[attr-defined]
    if grant.file is None:
        raise HttpError(404, "No model is served to you under this name. Its page on the site says why.")
    answer = {
        **live.words_for(grant.file, typing, grant.withheld_words or ""),
        "model": f"{name}@{grant.number}",
        "label": grant.label,
    }
    return JsonResponse(answer, headers={"Cache-Control": "no-store"})
