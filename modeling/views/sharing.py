"""The Share pages of models and reports, which say what each source means for each colleague."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from corpora.models import Corpus
from modeling import access
from modeling.models import ModelGroup, Report
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role, User
from turnloom_core.accounts.sharing import SharingChange, SharingForm, change_sharing, sharing_page


class SourceAccess(NamedTuple):
    corpus: Corpus
    is_open: bool  # Whether anyone may use models that learnt from it.
    closed_to: list[User]  # The people with a share whom it keeps out.
    is_managed: bool


class GroupSharingForm(SharingForm):
    thing: ModelGroup

    def save(self) -> SharingChange:
        """Makes the same change to the dashboard's shares, leaving any others that it has."""
        change = super().save()
        if self.thing.report:
            change_sharing(self.thing.report, add=change.gained, remove=change.lost, by=self.by)
        return change


@role_required(Role.RESEARCHER)
def share_group(request: SignedInRequest, pk: int) -> HttpResponse:
    group = get_object_or_404(ModelGroup.objects.visible_to(request.user), pk=pk)
    served = Corpus.objects.filter(versions__model_versions__in=access.served_to(None, model__group=pk))
    corpora = Corpus.objects.filter(Q(pk=group.corpus_id) | Q(pk__in=group.others.all()))
    # Skip ticked corpora that the owner can no longer read, unless a served version was trained on them.
    corpora = corpora.filter(Q(pk__in=access.readable_by(group.owner)) | Q(pk__in=served))
    return _page(request, group, corpora, "cannot use these models", form_class=GroupSharingForm)


@role_required(Role.RESEARCHER)
def share_report(request: SignedInRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(Report.objects.visible_to(request.user), pk=pk)
    corpora = Corpus._base_manager.filter(versions__reports=report)
    return _page(request, report, corpora, "will see its figures but none of its words")


def _page(
    request: SignedInRequest,
    thing: ModelGroup | Report,
    corpora: QuerySet[Corpus],
    outcome: str,
    **options: Any,
) -> HttpResponse:
    context = {
        "sources": _sources(thing, corpora, request.user),
        "outcome": outcome,
        "is_report": isinstance(thing, Report),
    }
    back = thing.get_absolute_url()
    response = sharing_page(
        request, thing, back, template="modeling/sharing.html", context=context, **options
    )
    if response.status_code == 302:
        for source in _sources(thing, corpora, request.user):
            if names := ", ".join(map(str, source.closed_to)):
                why = (
                    f"{source.corpus} is not shared with them, and its owner has not allowed its models to be"
                )
                messages.warning(request, f"{names} {outcome}: {why} shared.")
    return response


def _sources(thing: ModelGroup | Report, corpora: QuerySet[Corpus], user: User) -> list[SourceAccess]:
    by_id = corpora.select_related("owner").order_by("name").in_bulk()
    private = access.closed_among(list(by_id), Corpus.objects.none())
    closed = {
        person: access.closed_among(private, access.readable_by(person))
        for person in thing.shared_with.filter(is_active=True, role=Role.RESEARCHER)
    }
    return [
        SourceAccess(
            corpus,
            is_open=pk not in private,
            closed_to=[person for person in closed if pk in closed[person]],
            is_managed=corpus.is_managed_by(user) and not corpus.deleted_at,
        )
        for pk, corpus in by_id.items()
    ]
