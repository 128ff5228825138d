"""Ways in: logging in, invitations, one-time links and password resets."""

from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST

from turnloom_core.accounts import passwords, people
from turnloom_core.accounts.access import public
from turnloom_core.accounts.forms import JoinForm, ResetForm
from turnloom_core.accounts.models import User
from turnloom_core.accounts.reset_mail import send_reset_mail
from turnloom_core.accounts.tokens import digest
from turnloom_core.accounts.views import notices
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.tokens import sent_token

_BACKEND = "django.contrib.auth.backends.ModelBackend"


class OpenResetLinks(PasswordResetTokenGenerator):
    def check_token(self, user: Any, token: str | None) -> bool:
        return passwords.find_link(user, token) is not None


class ResetConfirmView(auth_views.PasswordResetConfirmView):
    """Django's view moves the token from the address into the session, and checks it on each request."""

    template_name = "accounts/reset_confirm.html"
    token_generator = OpenResetLinks()

    def form_valid(self, form: Any) -> HttpResponse:
        session = self.request.session
        link = passwords.find_link(form.user, session.pop(auth_views.INTERNAL_RESET_SESSION_TOKEN))
        if link is None:
            return _spent_link(self.request)
        tokens_ended = passwords.change_password(form.user, form.cleaned_data["new_password1"], link)
        auth.login(self.request, form.user, _BACKEND)
        notices.password_changed(self.request, tokens_ended)
        return redirect("home")


login = public(auth_views.LoginView.as_view(template_name="accounts/login.html"))
reset_confirm = public(ResetConfirmView.as_view())


@public
@require_POST
@csrf_exempt
def logout(request: HttpRequest) -> HttpResponse:
    """An old tab's CSRF token is stale, but its form token still shows that the request is this person's."""
    token = sent_token(request)
    is_theirs = token and request.user.pk in (token.user_id, None)
    return _log_out(request) if is_theirs else csrf_protect(_log_out)(request)


def _log_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    messages.success(request, "You have logged out.")
    return redirect(settings.LOGIN_URL)


@public
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = people.open_invitations().filter(digest=digest(secret)).first()
    if invitation is None:
        return _spent_link(request)
    form = JoinForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        with refusals_on(form):
            people.accept_invitation(invitation, user)
            auth.login(request, user, _BACKEND)
            messages.success(request, "Your account is ready.")
            return redirect("home")
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


@public
def enter(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or not people.LoginTokens(user).check_token(user, token):
        return _spent_link(request)
    auth.login(request, user, _BACKEND)
    return redirect("home")


@public
def reset(request: HttpRequest) -> HttpResponse:
    form = ResetForm(request.POST or None) if settings.SENDS_EMAIL else None
    if form and form.is_valid():
        with refusals_on(form):
            send_reset_mail(form.cleaned_data["email"])
    return render(request, "accounts/reset.html", {"form": form})


def _spent_link(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=404)
