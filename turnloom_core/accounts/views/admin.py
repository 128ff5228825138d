"""Admins' pages: people, invitations and the audit trail."""

from itertools import chain

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from turnloom_core.accounts import passwords, people, tokens
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.forms import AccessForm, InviteForm
from turnloom_core.accounts.models import ApiToken, AuditEntry, Invitation, ResetLink, Role, User
from turnloom_core.accounts.views import notices
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.shown import Shown
from turnloom_core.foundation.web import csv_download, page_of, public_url


@role_required(Role.ADMIN)
@never_cache
def everyone(request: SignedInRequest) -> HttpResponse:
    form, link = InviteForm(request.POST or None), None
    if form.is_valid():
        link = public_url(request, people.invite(by=request.user, **form.cleaned_data))
        messages.success(request, "Invitation made. Copy its link now.")
        form = InviteForm()
    context = {
        "form": form,
        "link": link,
        "page": page_of(request, User.objects.all()),
        "invitations": people.open_invitations().select_related("invited_by"),
    }
    return render(request, "accounts/people.html", context)


@role_required(Role.ADMIN)
@never_cache
def person(request: SignedInRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    link = None
    if "reset" in request.POST:
        link = public_url(request, people.reset_link(user, request.user))
        messages.success(request, "Reset link made. Copy it now.")
    posted = request.POST if request.method == "POST" and not link else None
    form = AccessForm(posted, initial={"role": user.role, "is_active": user.is_active})
    if form.is_valid():
        with refusals_on(form):
            people.change_access(user, by=request.user, shown=Shown.sent(form.data), **form.cleaned_data)
            messages.success(request, _describe_access(user, **form.cleaned_data))
            return redirect("home" if user == request.user else "accounts:people")
    context = {
        "person": user,
        "form": form,
        "link": link,
        "tokens": user.tokens.order_by("pk"),
        "reset_links": passwords.open_links().filter(user=user).select_related("made_by"),
    }
    return render(request, "accounts/person.html", context)


def _describe_access(before: User, role: str, is_active: bool) -> str:
    changes = []
    if role != before.role:
        changes.append(f"{before}'s role is now {role}.")
    if is_active and not before.is_active:
        changes.append(f"{before} can log in again.")
    if before.is_active and not is_active:
        changes.append(
            f"{before}'s account is disabled, and their sessions, tokens and reset links have ended."
        )
    if changes and before.is_admin and before.is_active:
        changes.append("The invitations and reset links that they made no longer work.")
    return " ".join(changes) or f"Nothing was changed: {before} already had that access."


@role_required(Role.ADMIN)
@require_POST
def revoke_token(request: SignedInRequest, pk: int, token_id: int) -> HttpResponse:
    count = tokens.revoke_tokens(ApiToken.objects.filter(user=pk, pk=token_id), request.user)
    notices.revoked(request, "token", count)
    return redirect("accounts:person", pk)


@role_required(Role.ADMIN)
@require_POST
def revoke_reset_link(request: SignedInRequest, pk: int, link_id: int) -> HttpResponse:
    count = passwords.revoke_links(ResetLink.objects.filter(user=pk, pk=link_id), request.user)
    notices.revoked(request, "reset link", count)
    return redirect("accounts:person", pk)


@role_required(Role.ADMIN)
@require_POST
def cancel_invitation(request: SignedInRequest, pk: int) -> HttpResponse:
    count = people.cancel_invitations(Invitation.objects.filter(pk=pk), request.user)
    notices.revoked(request, "invitation", count)
    return redirect("accounts:people")


@role_required(Role.ADMIN)
def audit(request: SignedInRequest) -> HttpResponseBase:
    entries = AuditEntry.objects.select_related("actor")
    if action := request.GET.get("action"):
        entries = entries.filter(action=action)
    if "csv" in request.GET:
        rows = entries.values_list("at", "actor__email", "action", "subject", "detail").iterator()
        return csv_download("audit.csv", chain([("at", "who", "action", "subject", "detail")], rows))
    actions = AuditEntry.objects.order_by("action").values_list("action", flat=True).distinct()
    context = {"page": page_of(request, entries, 50), "actions": actions, "action": action}
    return render(request, "accounts/audit.html", context)
