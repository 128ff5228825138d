"""Typing with two models side by side."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from modeling.serving import grants, live
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role


@role_required(Role.RESEARCHER)
def playground(request: SignedInRequest) -> HttpResponse:
    served = grants.served_to(request.user).select_related("target__corpus")
    builds = list(served.order_by("-predictor__follow", "predictor"))
    asked = [
        build for name in request.GET.getlist("model") for build in builds if build.predictor.name == name
    ]
    chosen = list(dict.fromkeys([*asked, *builds]))[:2]
    return render(request, "modeling/playground.html", {"builds": builds, "chosen": chosen})


@role_required(Role.RESEARCHER)
@require_POST
@never_cache
def suggest(request: SignedInRequest, name: str) -> HttpResponse:
    build = grants.served_as(name, request.user)
    if build is None:
        return JsonResponse({"detail": "This model is not served at present."}, status=404)
    try:
        typing = live.Typing.model_validate_json(request.body)
    except ValidationError as error:
        return JsonResponse({"detail": error.errors()[0]["msg"].removeprefix("Value error, ")}, status=422)
    documents = live.documents_behind(build, typing, request.user)
    words = live.words_for(build.file, typing, build.predictor.follow.withheld_words)
    return JsonResponse({**words, "documents": documents})
