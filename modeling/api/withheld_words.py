from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from modeling.models import Follow
from modeling.serving.withheld_words import set_withheld_words
from turnloom_core.accounts.access import SignedInRequest, TokenAuth, managed
from turnloom_core.accounts.models import Role

router = Router(auth=TokenAuth(Role.RESEARCHER), tags=["models"])


class WithheldWords(Schema):
    words: list[str] = Field(description="Beside the obscenities. A * at either end stands for any letters.")


@router.get("/models/{name}/withheld-words", response=WithheldWords)
def get_withheld_words(request: SignedInRequest, name: str) -> dict[str, list[str]]:
    return {"words": _own_follow(request, name).withheld_words.split()}


@router.put("/models/{name}/withheld-words", response=WithheldWords)
def put_withheld_words(request: SignedInRequest, name: str, wanted: WithheldWords) -> dict[str, list[str]]:
    """Replaces the list, which this model shares with the other models of its corpus."""
    return {"words": set_withheld_words(_own_follow(request, name), wanted.words, request.user)}


def _own_follow(request: SignedInRequest, name: str) -> Follow:
    return managed(request, get_object_or_404(Follow.objects.visible_to(request.user), predictors__name=name))
