"""A study's participants: their figures, their personal links, blocking and withdrawals."""

from dataclasses import replace

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from collection.models import Participant, Study, Turn
from collection.models.people import ID_LENGTH
from collection.payments.ledger.earnings import earned_by
from collection.studies.access import personal_link, study_view
from collection.studies.progress import ParticipantStats, participant_stats
from collection.workflow import people
from turnloom_core.accounts.access import SignedInRequest, managed
from turnloom_core.accounts.models import User
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.shown import EditForm
from turnloom_core.foundation.web import csv_download, page_of

_removed_turns = Turn.objects.filter(removed_at__isnull=False, state__in=[Turn.State.PRUNED, Turn.State.CUT])
FILTERS: dict[str, tuple[str, Q]] = {
    "lost": ("Had a turn removed", Q(pk__in=_removed_turns.values("author"))),
    "failed": ("Failed a check", Q(failed_checks__gt=0)),
    "blocked": ("Blocked", Q(blocked_at__isnull=False)),
    "withdrew": ("Withdrew", Q(withdrew_at__isnull=False)),
}


class InviteParticipantsForm(forms.Form):
    labels = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 3}),
        label="A name or id for each person",
        help_text="One a line. Only researchers on this study see them.",
    )


class AccountForm(EditForm, forms.Form):
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True),
        required=False,
        empty_label="None",
        label="Their account on this site",
        help_text="It is never asked to review a dialogue that they wrote in.",
    )


@study_view
def participants(request: SignedInRequest, study: Study) -> HttpResponseBase:
    form = InviteParticipantsForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form, "labels"):
            labels = form.cleaned_data["labels"].splitlines()
            invited = people.invite(managed(request, study), labels, request.user)
            rows = [[person.platform_id, personal_link(request, person)] for person in invited]
            return csv_download("personal-links.csv", [["person", "link"], *rows])
    found, chosen = study.participants.order_by("-pk"), request.GET.get("only", "")
    if chosen in FILTERS:
        found = found.filter(FILTERS[chosen][1])
    if search := request.GET.get("q", "").strip()[:ID_LENGTH]:
        found = found.filter(Q(pseudonym__icontains=search) | Q(platform_id__icontains=search))
    page = page_of(request, found)
    context = {
        "study": study,
        "tab": "people",
        "page": page,
        "rows": _stats(study, list(page)),
        "form": form,
        "filters": {key: label for key, (label, _) in FILTERS.items()},
        "chosen": chosen,
        "search": search,
        "manages": study.is_managed_by(request.user),
    }
    return render(request, "collection/researchers/people.html", context)


def _stats(study: Study, participants: list[Participant]) -> list[ParticipantStats]:
    """With what each has earned by the ledger, which knows of rejections, bonuses and top-ups."""
    earned = earned_by(study, participants)
    return [replace(row, earned=earned[row.participant.pk]) for row in participant_stats(participants)]


@study_view
def participant(request: SignedInRequest, study: Study, participant_id: int) -> HttpResponse:
    person = get_object_or_404(study.participants, pk=participant_id)
    action = request.POST.get("action")
    if action in ("block", "unblock"):
        _set_blocked(request, person, action == "block")
        return redirect(request.path)
    form = AccountForm(request.POST if action == "tie" else None, initial={"user": person.user_id})
    if form.is_bound:
        managed(request, study)  # A tied account can go on working as this person.
    if form.is_valid():
        with refusals_on(form, "user"):
            people.tie_account(person, user := form.cleaned_data["user"])
            messages.success(request, f"{person} is tied to {user or 'no account'}.")
            return redirect(request.path)
    context = {
        "study": study,
        "tab": "people",
        "person": person,
        "figures": _stats(study, [person])[0],
        "page": page_of(request, person.turns.prefetch_related("flags").order_by("-pk")),
        "link": personal_link(request, person),
        "account_form": form,
    }
    return render(request, "collection/researchers/person.html", context)


def _set_blocked(request: SignedInRequest, person: Participant, blocked: bool) -> None:
    if blocked == (person.blocked_at is not None):
        state = "already" if blocked else "not"
        messages.info(request, f"{person} is {state} blocked, so nothing was changed.")
    elif blocked:
        people.block(person, request.user)
        messages.success(request, f"{person} is blocked, and their dialogues will be written again.")
    else:
        people.unblock(person, request.user)
        messages.success(request, f"{person} can take part again.")
