"""The pages of a corpus's group of models."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Prefetch
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from modeling import access
from modeling.access import Obstacle
from modeling.models import Build, Follow, Predictor
from modeling.retraining import builds, cards, follows
from modeling.retraining.history import Change
from modeling.views.forms import FollowForm, OthersForm, ScheduleForm, WithheldWordsForm
from turnloom_core.accounts.access import SignedInRequest, managed, role_required
from turnloom_core.accounts.models import Role, User
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.shown import Shown
from turnloom_core.foundation.web import page_of, public_url


@role_required(Role.RESEARCHER)
def model_list(request: SignedInRequest) -> HttpResponse:
    visible = Follow.objects.visible_to(request.user).select_related("corpus", "job").order_by("-pk")
    in_order = Predictor.objects.select_related("served").order_by("pk")
    page = page_of(request, visible.prefetch_related(Prefetch("predictors", in_order)))
    serving = _serving([each for follow in page for each in follow.predictors.all()], request.user)
    rows = [(follow, [row for row in serving if row[0].follow_id == follow.pk]) for follow in page]
    return render(request, "modeling/models.html", {"page": page, "rows": rows})


@role_required(Role.RESEARCHER)
def new_follow(request: SignedInRequest) -> HttpResponse:
    form = FollowForm(request.user, request.POST or None, initial={"target": request.GET.get("corpus")})
    if form.is_valid():
        chosen = form.cleaned_data
        corpus, others = chosen["target"], list(chosen["others"])
        schedule = {name: chosen[name] for name in ("new_documents", "every_hours")}
        earlier = list(corpus.follows.all())
        with refusals_on(form):
            follow = follows.follow_corpus(corpus, request.user, form.recipes(), others, **schedule)
            if follow in earlier:
                messages.info(request, f"You follow {corpus} with these models already, so none were added.")
            else:
                messages.success(request, f"You now follow {corpus}.")
            return redirect(follow)
    return render(request, "modeling/follow_new.html", {"form": form})


@role_required(Role.RESEARCHER)
def follow_page(request: SignedInRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        return _save_schedule(request, pk, train=False)
    return _page(request, _follow(request, pk))


@role_required(Role.RESEARCHER)
@require_POST
def retrain(request: SignedInRequest, pk: int) -> HttpResponse:
    return _save_schedule(request, pk, train=True)


@transaction.atomic
def _save_schedule(request: SignedInRequest, pk: int, *, train: bool) -> HttpResponse:
    follow = _locked_follow(request, pk)
    form = ScheduleForm(follow, request.POST)
    if not form.is_valid():
        return _page(request, follow, form=form)
    changed = {
        name: value
        for name, value in form.cleaned_data.items()
        if name in request.POST and value != getattr(follow, name)
    }
    Follow.objects.filter(pk=pk).update(**changed)
    if changed or not train:
        messages.success(request, "Schedule saved.")
    if train:
        follows.request_training(follow)
        messages.success(request, "Training is queued. A model whose text has not changed stays as it is.")
    return redirect(follow)


@role_required(Role.RESEARCHER)
@require_POST
@transaction.atomic
def change_others(request: SignedInRequest, pk: int) -> HttpResponse:
    follow = _locked_follow(request, pk)
    form = OthersForm(follow, request.POST)
    if form.is_valid():
        with refusals_on(form, "others"):
            follows.learn_from(follow, list(form.cleaned_data["others"]))
            messages.success(request, "Corpora saved.")
            return redirect(follow)
    return _page(request, follow, others=form)


@role_required(Role.RESEARCHER)
@require_POST
@transaction.atomic
def change_withheld_words(request: SignedInRequest, pk: int) -> HttpResponse:
    follow = _locked_follow(request, pk)
    form = WithheldWordsForm(follow, request.POST)
    if form.is_valid():
        with refusals_on(form, "words"):
            count = len(follows.set_withheld_words(follow, [form.cleaned_data["words"]], request.user))
            words = f"{count} word{pluralize(count, ' is,s are')}"
            messages.success(request, f"Saved. {words} withheld beside the obscenities.")
            return redirect(follow)
    return _page(request, follow, withheld_form=form)


@role_required(Role.RESEARCHER)
@require_POST
@transaction.atomic
def prune(request: SignedInRequest, pk: int) -> HttpResponse:
    follow = _locked_follow(request, pk)
    Shown.sent(request.POST).check(
        the_number_of_versions=Build.objects.filter(predictor__follow=follow).count()
    )
    if count := sum(builds.prune(each, keep=1) for each in follow.predictors.all()):
        messages.success(request, f"Deleted {count} old model{pluralize(count)}. Their figures stay.")
    else:
        messages.info(request, "There are no old models to delete.")
    return redirect(follow)


@role_required(Role.RESEARCHER)
def unfollow(request: SignedInRequest, pk: int) -> HttpResponse:
    follow = managed(request, _follow(request, pk))
    if request.method != "POST":
        return render(request, "modeling/follow_delete.html", {"follow": follow})
    follows.unfollow(follow, request.user)
    messages.success(request, "The models are deleted. Their dashboard is still among the reports.")
    return redirect("modeling:models")


@role_required(Role.RESEARCHER)
@require_POST
def serve(request: SignedInRequest, build_id: int) -> HttpResponse:
    build = _build(request, build_id)
    follow = managed(request, build.predictor.follow)
    builds.serve(build, request.user, Shown.sent(request.POST))
    messages.success(request, f"{build} is now served.")
    return redirect(follow)


@role_required(Role.ADMIN)
def download(request: SignedInRequest, build_id: int) -> HttpResponseBase:
    return cards.download_model(_build(request, build_id), request.user)


def _page(request: SignedInRequest, follow: Follow, **refused_forms: Any) -> HttpResponse:
    history = Build.objects.filter(predictor__follow=follow)
    rows = history.select_related("predictor__follow__owner", "predictor__served", "target__corpus")
    page = page_of(request, rows.prefetch_related("versions__corpus").order_by("-pk"))
    obstacles = access.obstacles(page, request.user)
    predictors = _serving(list(follow.predictors.select_related("served").order_by("pk")), request.user)
    context = {
        "follow": follow,
        "form": ScheduleForm(follow),
        "others": OthersForm(follow),
        "withheld_form": WithheldWordsForm(follow),
        "manages": follow.is_managed_by(request.user),
        "predictors": predictors,
        "page": page,
        "history": [(build, Change.of(build), obstacles.get(build)) for build in page],
        "served": [build for _, build, obstacle in predictors if build and not obstacle],
        "sources": follows.sources_of(follow),
        "is_unshared": not access.readable_by(follow.owner).contains(follow.corpus),
        "api_url": public_url(request, reverse("api:predict", args=[predictors[0][0].name])),
    }
    return render(request, "modeling/follow.html", context | refused_forms)


def _serving(predictors: list[Predictor], user: User) -> list[tuple[Predictor, Any, Obstacle | None]]:
    """Each stored model with its served version, and what keeps `user` from that version."""
    obstacles = access.obstacles(Build.objects.served().filter(predictor__in=predictors), user)
    return [(each, each.served, obstacles.get(each.served) if each.served else None) for each in predictors]


def _locked_follow(request: SignedInRequest, pk: int) -> Follow:
    """Locked before it is read, so that a form is compared with values that cannot change under it."""
    Follow.objects.select_for_update().filter(pk=pk).first()
    return managed(request, _follow(request, pk))


def _follow(request: SignedInRequest, pk: int) -> Follow:
    return get_object_or_404(Follow.objects.visible_to(request.user).select_related("corpus", "job"), pk=pk)


def _build(request: SignedInRequest, pk: int) -> Build:
    return get_object_or_404(Build, pk=pk, predictor__follow__in=Follow.objects.visible_to(request.user))
