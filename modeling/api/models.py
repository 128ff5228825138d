from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate

from modeling import access
from modeling.api.references import visible_corpus
from modeling.models import ModelGroup, ModelVersion, StoredModel
from modeling.retraining import cards, groups, model_versions
from turnloom_core.accounts.access import SignedInRequest, TokenAuth, managed
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.paging import BoundedPagination
from turnloom_core.jobs.api import JobOut

router = Router(auth=TokenAuth(Role.RESEARCHER), tags=["models"])


class ModelGroupIn(Schema):
    corpus: str
    recipes: list[str] | dict[str, Any] = Field(
        list(groups.DEFAULT_RECIPES), description="Names, or recipes by title."
    )
    others: list[str] | None = Field(
        None, max_length=100, description="By default, every real corpus that you may see."
    )
    new_documents: int | None = Field(groups.DEFAULT_NEW_DOCUMENTS, ge=1, le=10**9)
    every_hours: int | None = Field(None, ge=1, le=10**5)


class ModelGroupOut(Schema):
    models: list[str]
    job: JobOut | None


class ModelOut(Schema):
    name: str
    corpus: str
    served: int | None = Field(description="The version that answers, if any does.")
    experiment: int | None = Field(description="The id of its dashboard.")


class ModelVersionOut(Schema):
    number: int
    created_at: datetime
    label: str
    available: bool = Field(description="False once it is pruned or withdrawn, or if there is an obstacle.")
    sources: list[str] = Field(description="The corpus versions that it learnt from.")
    obstacle: str = Field(description="Says so if one of its sources keeps you from using it.")
    verdict: str
    dev_savings: float | None
    keystroke_savings: float


class HistoryOut(ModelOut):
    versions: list[ModelVersionOut]


class ServedIn(Schema):
    version: int = Field(ge=1, le=10**9)


class WithheldWords(Schema):
    words: list[str] = Field(description="Beside the obscenities. A * at either end stands for any letters.")


@router.get("/models", response=list[ModelOut])
@paginate
def list_models(request: SignedInRequest) -> list[dict[str, Any]]:
    served = access.served_to(request.user)
    return [_summary(model, served) for model in _models(request).order_by("name")]


@router.post("/models", response={202: ModelGroupOut})
def follow_corpus(request: SignedInRequest, wanted: ModelGroupIn) -> Status:
    """Trains a model for each recipe once the corpus has text, and again whenever it has grown enough."""
    others = [visible_corpus(name, request.user) for name in wanted.others or ()]
    group = groups.follow_corpus(
        visible_corpus(wanted.corpus, request.user),
        request.user,
        wanted.recipes,
        None if wanted.others is None else others,
        new_documents=wanted.new_documents,
        every_hours=wanted.every_hours,
    )
    return Status(202, {"models": [each.name for each in group.models.order_by("pk")], "job": group.job})


@router.get("/models/{name}", response=HistoryOut)
def get_model(request: SignedInRequest, name: str, window: Query[BoundedPagination.Input]) -> dict[str, Any]:
    """With its versions, newest first."""
    model = _model(request, name)
    newest_first = model.model_versions.prefetch_related("versions__corpus").order_by("-number")
    history = newest_first[window.offset : window.offset + window.limit]
    obstacles = access.obstacles(history, request.user)
    versions = [
        {
            **vars(version),
            "available": version not in obstacles,
            "sources": sorted(map(str, version.versions.all())),
            "obstacle": obstacles[version].reason if version in obstacles else "",
            "keystroke_savings": version.figures["keystroke_savings"],
        }
        for version in history
    ]
    return {**_summary(model, access.served_to(request.user, model=model.pk)), "versions": versions}


@router.post("/models/{name}/retrain", response={202: JobOut})
def retrain_model(request: SignedInRequest, name: str) -> Status:
    """Trains it and the other models of its corpus now, if their text has changed."""
    return Status(202, groups.request_training(managed(request, _model(request, name).group)))


@router.put("/models/{name}/served", response=ModelOut)
def roll_back(request: SignedInRequest, name: str, wanted: ServedIn) -> dict[str, Any]:
    model = _model(request, name)
    managed(request, model.group)
    model_versions.serve(get_object_or_404(model.model_versions, number=wanted.version), request.user)
    return _summary(model, access.served_to(request.user, model=model.pk))


@router.get("/models/{name}/versions/{int:number}/download", auth=TokenAuth(Role.ADMIN))
def download_model(request: SignedInRequest, name: str, number: int) -> HttpResponseBase:
    """A zip file with the model and its card."""
    return cards.download_model(
        get_object_or_404(_model(request, name).model_versions, number=number), request.user
    )


@router.get("/models/{name}/withheld-words", response=WithheldWords)
def get_withheld_words(request: SignedInRequest, name: str) -> dict[str, list[str]]:
    return {"words": managed(request, _model(request, name).group).withheld_words.split()}


@router.put("/models/{name}/withheld-words", response=WithheldWords)
def put_withheld_words(request: SignedInRequest, name: str, wanted: WithheldWords) -> dict[str, list[str]]:
    """Replaces the list, which this model shares with the other models of its corpus."""
    group = managed(request, _model(request, name).group)
    return {"words": groups.set_withheld_words(group, wanted.words, request.user)}


def _model(request: SignedInRequest, name: str) -> StoredModel:
    return get_object_or_404(_models(request), name=name)


def _models(request: SignedInRequest) -> QuerySet[StoredModel]:
    visible = ModelGroup.objects.visible_to(request.user)
    return StoredModel.objects.filter(group__in=visible).select_related("group__corpus")


def _summary(model: StoredModel, served: list[ModelVersion]) -> dict[str, Any]:
    return {
        "name": model.name,
        "corpus": model.group.corpus.name,
        "served": next((version.number for version in served if version.model_id == model.pk), None),
        "experiment": model.group.report_id,
    }
