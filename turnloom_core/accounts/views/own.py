"""A person's own account: password and API tokens."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from turnloom_core.accounts import passwords, tokens
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.forms import TokenForm
from turnloom_core.accounts.models import Role
from turnloom_core.accounts.views import notices
from turnloom_core.foundation.forms import unsent
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.tokens import page_address


@role_required(Role.ANNOTATOR)
@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        secret = tokens.create_token(request.user, by=request.user, **form.cleaned_data)
        messages.success(request, "Token made. Copy it now.")
        form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.order_by("pk")}
    return render(request, "accounts/account.html", context)


@role_required(Role.ANNOTATOR)
@require_POST
def revoke_token(request: SignedInRequest, pk: int) -> HttpResponse:
    notices.revoked(request, "token", tokens.revoke_tokens(request.user.tokens.filter(pk=pk), request.user))
    return redirect("accounts:account")


@role_required(Role.ANNOTATOR)
@require_POST
def discard_form(request: SignedInRequest) -> HttpResponse:
    unsent.discard(request, request.POST.get("action", ""))
    messages.success(request, "Discarded. It was not sent.")
    return redirect(page_address(request))


@role_required(Role.ANNOTATOR)
def password(request: SignedInRequest) -> HttpResponse:
    # The demo's account has no old password to give.
    kind = PasswordChangeForm if request.user.has_usable_password() else SetPasswordForm
    form = kind(request.user, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            tokens_ended = passwords.change_password(request.user, form.cleaned_data["new_password1"])
            update_session_auth_hash(request, request.user)
            notices.password_changed(request, tokens_ended)
            return redirect("accounts:account")
    return render(request, "accounts/password.html", {"form": form})
