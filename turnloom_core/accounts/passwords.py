"""Changing a password, and the links at which a forgotten one is reset."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import ResetLink, User
from turnloom_core.accounts.tokens import revoke_tokens
from turnloom_core.foundation.errors import UserError

LINK_LIFETIME = timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)


@transaction.atomic
def change_password(user: User, password: str, link: ResetLink | None = None) -> int:
    """End the sessions, links and API tokens that the old password may have given. Counts the tokens."""
    current = User.objects.locked(user)
    if not current.is_active or current.get_session_auth_hash() != user.get_session_auth_hash():
        raise UserError("The password was not changed, because the account has just changed. Start again.")
    if link and not link.delete()[0]:
        raise UserError("This link has just been revoked. Ask an admin for another.")
    user.set_password(password)
    user.save(update_fields=["password"])
    if link:
        record(user, "user.password-reset", user.email, link=link.origin)
    else:
        record(user, "user.password-change", user.email)
    revoke_links(ResetLink.objects.filter(user=user), user)
    return revoke_tokens(user.tokens.all(), user)


@transaction.atomic
def new_link(user: User, *, made_by: User | None = None, by_mail: bool = False) -> ResetLink:
    ResetLink.objects.filter(user=user, created_at__lt=timezone.now() - LINK_LIFETIME).delete()
    return ResetLink.objects.create(user=user, made_by=made_by, by_mail=by_mail, salt=secrets.token_hex(16))


def path_of(link: ResetLink) -> str:
    encoded_id = urlsafe_base64_encode(str(link.user_id).encode())
    return reverse("accounts:reset_confirm", args=[encoded_id, _signer(link).make_token(link.user)])


def open_links() -> QuerySet[ResetLink]:
    """Logging in uses a link up, as it does Django's own."""
    no_login_since = Q(user__last_login=None) | Q(user__last_login__lt=F("created_at"))
    recent = ResetLink.objects.filter(created_at__gt=timezone.now() - LINK_LIFETIME)
    return recent.filter(no_login_since, user__is_active=True).order_by("pk")


def find_link(user: User | None, token: str | None) -> ResetLink | None:
    links = open_links().filter(user=user) if user else []
    return next((link for link in links if _signer(link).check_token(user, token)), None)


@transaction.atomic
def revoke_links(links: QuerySet[ResetLink], by: User | None) -> int:
    """Counts, and records, only those that still worked."""
    working = list(open_links().filter(pk__in=links))
    links.delete()
    for link in working:
        record(by, "user.reset-link-revoke", link.user.email, link=link.origin)
    return len(working)


def _signer(link: ResetLink) -> PasswordResetTokenGenerator:
    """With the row's salt, so that a link works only while its own row exists."""
    signer = PasswordResetTokenGenerator()
    signer.key_salt += link.salt
    return signer
