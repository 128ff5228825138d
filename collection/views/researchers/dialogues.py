"""Reading a study's dialogues, finished or not, and cutting one back between rounds."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from collection.models import Dialogue, Item, Study, Turn
from collection.studies.access import study_view
from collection.studies.progress import with_turns
from collection.views.participants.pages import posted_number
from collection.workflow import decisions
from turnloom_core.accounts.access import SignedInRequest
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import Shown, sign
from turnloom_core.foundation.web import page_of


@study_view
def dialogues(request: SignedInRequest, study: Study) -> HttpResponse:
    counts: dict[str, int] = {state: study.count(state) for state in Dialogue.State}
    chosen = request.GET.get("state", "")
    found = study.dialogues.all()
    if chosen in counts:
        found = found.filter(state=chosen).order_by("-flag_count", "pk")
    else:
        # Backwards along the same index: by state, the newest first.
        found = found.order_by("-state", "flag_count", "-pk")
    # Paged by id, so that the rows before a late page are passed over in the index alone.
    page = page_of(request, found.values_list("pk", flat=True), 24, counts.get(chosen, sum(counts.values())))
    page.object_list = with_turns(Dialogue.objects.filter(pk__in=list(page)).order_by(*found.query.order_by))
    context = {
        "study": study,
        "tab": "dialogues",
        "chosen": chosen,
        "filters": [
            (state, label, counts[state]) for state, label in Dialogue.State.choices if counts[state]
        ],
        "page": page,
    }
    return render(request, "collection/researchers/dialogues.html", context)


@study_view
def dialogue(request: SignedInRequest, study: Study, dialogue_id: int) -> HttpResponse:
    dialogue = get_object_or_404(study.dialogues, pk=dialogue_id)
    is_own = decisions.wrote_in(dialogue, request.user)
    if request.method == "POST":
        if is_own:
            raise UserError(decisions.OWN_DIALOGUE)
        messages.success(request, _cut_or_restore(request, dialogue))
        return redirect(request.path)
    # Signed before the turns are read, so that it never includes a turn that the page does not show.
    shown = sign(decisions.shown_turns(dialogue))
    turns = list(dialogue.turns.select_related("author").prefetch_related("flags").order_by("position", "pk"))
    context = {
        "study": study,
        "tab": "dialogues",
        "dialogue": dialogue,
        "shown": shown,
        "own_dialogue_notice": is_own and decisions.OWN_DIALOGUE,
        "may_cut": not is_own and dialogue.state != Dialogue.State.WAITING,
        "live": [turn for turn in turns if turn.state == Turn.State.LIVE],
        "removed": [turn for turn in turns if turn.state != Turn.State.LIVE],
        "was_cut": dialogue.state == Dialogue.State.GROWING
        and any(turn.state == Turn.State.CUT and turn.position == dialogue.length + 1 for turn in turns),
        "objections": dialogue.items.filter(state__in=Item.PAID, plausible=False).select_related(
            "participant"
        ),
    }
    return render(request, "collection/researchers/dialogue.html", context)


def _cut_or_restore(request: SignedInRequest, dialogue: Dialogue) -> str:
    shown = Shown.sent(request.POST)
    if "undo" in request.POST:
        decisions.undo_cut(dialogue, shown)
        return "The cut was undone, and its turns are back."
    position = posted_number(request, "cut")
    decisions.cut(dialogue, position, shown)
    return f"Cut from turn {position}. Other people will write the rest again."
