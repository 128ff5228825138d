import functools
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.text import get_text_list
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from collection.models import Dialogue, Study
from collection.review import access, edits, queue, tallies, verdicts
from collection.review.forms import REASONS, ReviewForm, typed_in
from collection.workflow import decisions
from collection.workflow.locking import locked
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role, User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import Shown
from turnloom_core.foundation.forms.tokens import turn_away
from turnloom_core.foundation.web import page_of

MAX_TOPICS_OFFERED = 50


@role_required(Role.ANNOTATOR)
def studies(request: SignedInRequest) -> HttpResponse:
    user = request.user
    page = page_of(request, access.reviewable_studies(user).exclude(state=Study.State.DRAFT), 10)
    run = set(Study.objects.visible_to(user).filter(pk__in=[study.pk for study in page]))
    rows = [
        (study, queue.backlog(study, user), queue.own_dialogues(study, user), study in run) for study in page
    ]
    return render(request, "review/studies.html", {"page": page, "rows": rows})


@role_required(Role.ANNOTATOR)
@never_cache
def read_next(request: SignedInRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(access.reviewable_studies(request.user), pk=pk)
    if request.method == "POST":
        count, _ = queue.skipped(study, request.user).delete()
        back = f"{count:,} skipped dialogue{pluralize(count, ' is,s are')} back in your queue."
        messages.info(request, back if count else "None that you skipped is still waiting.")
        return redirect(request.path)
    if dialogue := queue.next_dialogue(study, request.user):
        return _review_page(request, ReviewForm(dialogue, is_ruling=False))
    context = {
        "study": study,
        "last": verdicts.latest_review(study, request.user),
        "skipped": queue.skipped(study, request.user).count(),
        "own_dialogues": queue.own_dialogues(study, request.user),
    }
    return render(request, "review/done.html", context)


@role_required(Role.RESEARCHER)
@never_cache
def ruling(request: SignedInRequest, pk: int) -> HttpResponse:
    dialogue = access.dialogue_to_review(request.user, pk)
    access.check_may_rule(request.user, dialogue)
    return _review_page(request, ReviewForm(dialogue, is_ruling=True))


def _review_page(request: SignedInRequest, form: ReviewForm) -> HttpResponse:
    dialogue, study, user = form.dialogue, form.dialogue.study, request.user
    recent = study.dialogues.exclude(topic="").order_by("-pk").values_list("topic", flat=True)[:1000]
    context = {
        "form": form,
        "study": study,
        "dialogue": dialogue,
        "is_ruling": form.is_ruling,
        "reasons": REASONS,
        "topics": sorted(set(recent))[:MAX_TOPICS_OFFERED],
        "last_edit": edits.latest(dialogue, user),
        "last": verdicts.latest_review(study, user, dialogue if form.is_ruling else None),
        "waiting": not form.is_ruling and queue.backlog(study, user),
    }
    return render(request, "review/dialogue.html", context)


def _back(request: SignedInRequest, dialogue: Dialogue) -> HttpResponse:
    if "ruling" in request.POST:
        return redirect("review:ruling", dialogue.pk)
    return redirect("review:next", dialogue.study_id)


def _action(act: Callable[..., HttpResponse]) -> Callable[..., Any]:
    """A view that acts on a dialogue that this person may read."""

    @role_required(Role.ANNOTATOR)
    @require_POST
    @never_cache
    @functools.wraps(act)
    def view(request: SignedInRequest, pk: int, **path: int) -> HttpResponse:
        dialogue = get_object_or_404(Dialogue, study__in=access.reviewable_studies(request.user), pk=pk)
        if "ruling" in request.POST:
            access.check_may_rule(request.user, dialogue)
        if decisions.wrote_in(dialogue, request.user):
            return _to_queue(request, dialogue, decisions.OWN_DIALOGUE)
        if not access.readable_dialogues(request.user).filter(pk=pk).exists():
            return _to_queue(request, dialogue, "That dialogue is no longer yours to read.")
        return act(request, dialogue, **path)

    return view


def _to_queue(request: SignedInRequest, dialogue: Dialogue, reason: str) -> HttpResponse:
    typed = "".join(f" You had typed “{text}”." for text in typed_in(request.POST))
    messages.error(request, f"{reason} Nothing was changed.{typed}")
    return turn_away(request, reverse("review:next", args=[dialogue.study_id]))


@_action
def decide(request: SignedInRequest, dialogue: Dialogue) -> HttpResponse:
    """Every button of the review form. What was typed and the verdict are saved together or not at all."""
    user, is_ruling = request.user, "ruling" in request.POST
    try:
        with locked(dialogue.study_id):
            dialogue.refresh_from_db()
            if not is_ruling and (reason := queue.refusal_reason(dialogue, user)):
                return _to_queue(request, dialogue, reason)
            form = ReviewForm(dialogue, is_ruling, request.POST)
            report = _save(form, user) if form.is_valid() else ""
    except UserError as error:
        dialogue.refresh_from_db()  # What was saved before the refusal has been rolled back.
        form = ReviewForm(dialogue, is_ruling, request.POST)
        form.add_error(None, str(error))
    if form.errors:
        return _review_page(request, form)
    messages.success(request, report)
    if is_ruling and form.submitted:
        return redirect("review:overview", dialogue.study_id)
    if form.cleaned_data["reason"] and not (form.submitted or form.cleaned_data["skip"]):
        return _review_page(request, form.with_reason_only())
    return _back(request, dialogue)


def _save(form: ReviewForm, user: User) -> str:
    """Returns what was done, in words."""
    dialogue, submitted = form.dialogue, form.submitted
    made = [edits.make(dialogue, turn, text, user) for turn, text in form.wordings.items()]
    if form.cleaned_data["topic"] != dialogue.topic:
        made.append(edits.make(dialogue, None, form.cleaned_data["topic"], user))
    said = [f"Saved {get_text_list([edit.subject for edit in made], 'and')}."] if made else []
    if submitted and not form.is_ruling:
        said.append(f"Your verdict on {dialogue}: {verdicts.review(dialogue, user, submitted)}.")
    elif submitted and (earlier := verdicts.already_given(dialogue, user, submitted, final=True)):
        said.append(f"{dialogue} was already {earlier} by you.")
    elif submitted:
        said.append(f"{dialogue} was {verdicts.rule(dialogue, user, submitted)}.")
    elif form.cleaned_data["skip"]:
        queue.skip(dialogue, user)
        said.append(f"You skipped {dialogue}.")
    return " ".join(said) or "Nothing had been changed, so there was nothing to save."


@_action
def undo_verdict(request: SignedInRequest, dialogue: Dialogue, review_id: int) -> HttpResponse:
    given = dialogue.reviews.decided().filter(pk=review_id, reviewer=request.user).first()
    if given is None:
        raise UserError("That verdict is already undone.")
    verdicts.undo(given)
    messages.success(request, f"Undone: {dialogue} is no longer {given} by you.")
    return _back(request, dialogue)


@_action
def undo_edit(request: SignedInRequest, dialogue: Dialogue, edit_id: int) -> HttpResponse:
    messages.success(request, f"Undone: {edits.undo(dialogue, edit_id, request.user)}.")
    return _back(request, dialogue)


@role_required(Role.RESEARCHER)
def overview(request: SignedInRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study.objects.visible_to(request.user), pk=pk)
    if request.method == "POST":
        settled = verdicts.settle_by_first_review(study, Shown.sent(request.POST))
        messages.success(request, f"Settled by their first review: {settled:,}.")
        return redirect(request.path)
    context = {
        "study": study,
        "tab": "review",
        "states": {state: study.count(state) for state in Dialogue.State.values},
        "agreement": tallies.agreement(study),
        "sample": tallies.sample(study),
        "page": page_of(request, queue.disputed(study).prefetch_related("reviews__reviewer")),
        "awaiting_second": queue.awaiting_second(study).count(),
        "own_dialogues": queue.own_dialogues(study, request.user),
        "tallies": tallies.by_reviewer(study),
    }
    return render(request, "review/overview.html", context)
