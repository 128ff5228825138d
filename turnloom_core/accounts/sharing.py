"""Who else sees a study, corpus, model or report, and the page on which its owner chooses them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.text import get_text_list

from turnloom_core.accounts.access import SignedInRequest, managed
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import Owned, Role, User
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.shown import EditForm


class SharingChange(NamedTuple):
    gained: list[User]
    lost: list[User]


@transaction.atomic
def change_sharing(
    thing: Owned, *, add: Iterable[User] = (), remove: Iterable[User] = (), by: User | None
) -> SharingChange:
    """Give and take back shares, with an audit entry for each. Others keep what they have."""
    _lock(thing)
    before = set(thing.shared_with.all())
    change = SharingChange(
        gained=[person for person in add if person not in before],
        lost=[person for person in remove if person in before],
    )
    thing.shared_with.add(*change.gained)
    thing.shared_with.remove(*change.lost)
    for action, people in [("share.add", change.gained), ("share.remove", change.lost)]:
        for person in people:
            record(by, action, thing, person=person.email, kind=thing.audit_kind(), id=thing.pk)
    return change


class PeopleField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, person: Any) -> str:
        if not person.is_active:
            return f"{person} (account disabled)"
        return str(person) if person.role == Role.RESEARCHER else f"{person} (now an {person.role})"


class SharingForm(EditForm, forms.Form):
    """An app adds fields, and what must follow a change, in a subclass."""

    def __init__(self, data: QueryDict | None, thing: Owned, by: User) -> None:
        self.thing, self.by = thing, by
        self.before = list(thing.shared_with.all())
        super().__init__(data, initial={"shared_with": self.before})
        # Whoever has a share is listed, even if they cannot use it now, so saving drops nobody unseen.
        researchers = Q(role=Role.RESEARCHER, is_active=True) & ~Q(pk=thing.owner_id or 0)
        people = User.objects.filter(researchers | Q(pk__in=[person.pk for person in self.before]))
        self.fields["shared_with"] = PeopleField(
            people,
            required=False,
            label="Researchers who may also see it",
            help_text="Admins always can." if people else "There are none yet. An admin can invite them.",
        )
        self.order_fields(["shared_with"])

    def save(self) -> SharingChange:
        """Runs in a transaction, with the thing locked. A `UserError` undoes it and shows on the form."""
        chosen = self.cleaned_data["shared_with"]
        unticked = [person for person in self.before if person not in chosen]
        return change_sharing(self.thing, add=chosen, remove=unticked, by=self.by)


def sharing_page(
    request: SignedInRequest,
    thing: Owned,
    back: str,
    *,
    form_class: type[SharingForm] = SharingForm,
    template: str = "accounts/sharing.html",
    context: Mapping[str, Any] | None = None,
) -> HttpResponse:
    """The body of an app's own sharing view. `back` is the address of the thing's page."""
    managed(request, thing)
    if request.method == "POST":
        with transaction.atomic():
            _lock(thing)
            form = form_class(request.POST, thing, request.user)
            if form.is_valid():
                with refusals_on(form), transaction.atomic():
                    messages.success(request, _describe(form.save()))
                    return redirect(back)
    else:
        form = form_class(None, thing, request.user)
    return render(request, template, {"form": form, "thing": thing, "back": back, **(context or {})})


def _lock(thing: Owned) -> None:
    type(thing)._base_manager.select_for_update(no_key=True).filter(pk=thing.pk).first()


def _describe(change: SharingChange) -> str:
    sentences = [
        f"{verb} with {get_text_list([person.name for person in people], 'and')}."
        for verb, people in [("Now shared", change.gained), ("No longer shared", change.lost)]
        if people
    ]
    return " ".join(["Sharing saved.", *(sentences or ["It is shared with the same people as before."])])
