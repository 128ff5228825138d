"""Typing with two models side by side."""

from django.db.models import prefetch_related_objects
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from modeling.access import served_to
from modeling.serving import live
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role


@role_required(Role.RESEARCHER)
def playground(request: SignedInRequest) -> HttpResponse:
    model_versions = sorted(served_to(request.user), key=lambda each: (-each.model.group_id, each.model_id))
    prefetch_related_objects(model_versions, "target__corpus")
    by_name = {version.model.name: version for version in model_versions}
    asked = [by_name[name] for name in request.GET.getlist("model") if name in by_name]
    chosen = list(dict.fromkeys([*asked, *model_versions]))[:2]
    return render(request, "modeling/playground.html", {"model_versions": model_versions, "chosen": chosen})


@role_required(Role.RESEARCHER)
@require_POST
@never_cache
def suggest(request: SignedInRequest, name: str) -> HttpResponse:
    served = served_to(request.user, model__name=name)
    if not served:
        return JsonResponse({"detail": "This model is not served at present."}, status=404)
    try:
        wanted = live.PredictionRequest.model_validate_json(request.body)
    except ValidationError as error:
        return JsonResponse({"detail": error.errors()[0]["msg"].removeprefix("Value error, ")}, status=422)
    documents = live.documents_behind(served[0], wanted, request.user)
    return JsonResponse({**live.words_for(served[0], wanted), "documents": documents})
