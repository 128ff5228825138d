"""Changes to who may use the site."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone

from turnloom_core.accounts import passwords
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import Invitation, ResetLink, Role, User
from turnloom_core.accounts.tokens import digest, revoke_tokens
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown

INVITATION_LIFETIME = timedelta(days=7)
FIRST_ADMIN = "the first admin"


class LoginTokens(PasswordResetTokenGenerator):
    """Signed over the time of the last login, so logging in uses one up. They end with the sessions, too."""

    def __init__(self, user: User) -> None:
        super().__init__()
        self.key_salt = f"accounts.login{user.session_version or ''}"


@transaction.atomic
def invite(role: str, by: User | None, note: str = "") -> str:
    """The path of a link that makes one account."""
    _require_admin(by)
    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        digest=digest(secret),
        role=role,
        note=note,
        invited_by=by,
        expires_at=timezone.now() + INVITATION_LIFETIME,
    )
    record(by, "user.invite", invitation, role=role)
    return reverse("accounts:join", args=[secret])


def first_admin_link() -> str | None:
    """A fresh invitation, while there is no admin who can log in."""
    if _admins_who_can_log_in().exists():
        return None
    # Earlier links stay good, since each of several web hosts prints its own.
    return invite(Role.ADMIN, None, FIRST_ADMIN)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).order_by("pk")


@transaction.atomic
def cancel_invitations(invitations: QuerySet[Invitation], by: User) -> int:
    """Counts, and records, only those that still worked."""
    working = list(open_invitations().filter(pk__in=invitations).select_for_update())
    invitations.delete()
    for invitation in working:
        record(by, "user.uninvite", invitation, role=invitation.role)
    return len(working)


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    used, _ = open_invitations().filter(pk=invitation.pk).delete()
    if not used:
        raise UserError("This invitation has just been used. Ask an admin for another.")
    user.role = invitation.role
    user.save()
    if user.is_admin:
        Invitation.objects.filter(invited_by=None, note=FIRST_ADMIN).delete()
    record(user, "user.join", user.email, role=user.role)


@transaction.atomic
def change_access(user: User, *, role: str, is_active: bool, by: User, shown: Shown = NOTHING_SHOWN) -> None:
    admins = list(_admins_who_can_log_in().select_for_update(no_key=True))
    user = User.objects.locked(user)
    shown.check(role=user.role, is_active=user.is_active)
    stays_admin = role == Role.ADMIN and is_active
    if admins == [user] and not stays_admin:
        raise UserError("The site needs an admin. Make someone else an admin first.")
    if role != user.role:
        record(by, "user.role", user.email, was=user.role, now=role)
    if is_active != user.is_active:
        record(by, "user.enable" if is_active else "user.disable", user.email)
        # On enabling too, since a request that was under way at the disabling may have made something.
        _end_access(user, by)
    if not stays_admin:
        cancel_invitations(Invitation.objects.filter(invited_by=user), by)
        passwords.revoke_links(ResetLink.objects.filter(made_by=user), by)
    User.objects.filter(pk=user.pk).update(role=role, is_active=is_active)


@transaction.atomic
def reset_link(user: User, by: User | None) -> str:
    """The path of a link at which `user` sets a new password."""
    _require_admin(by)
    user = User.objects.get(pk=user.pk)  # The link is signed over the password and the last login.
    if not user.is_active:
        raise UserError("No link was made, because the account is disabled. Enable it first.")
    record(by, "user.reset-link", user.email)
    return passwords.path_of(passwords.new_link(user, made_by=by))


def login_link(user: User) -> str:
    return reverse("accounts:enter", args=[user.pk, LoginTokens(user).make_token(user)])


def _end_access(user: User, by: User) -> None:
    User.objects.filter(pk=user.pk).update(session_version=F("session_version") + 1)
    revoke_tokens(user.tokens.all(), by)
    passwords.revoke_links(user.reset_links.all(), by)


def _require_admin(maker: User | None) -> None:
    """Holds their row, so that a link cannot be made just after their others were ended."""
    current = maker and User.objects.locked(maker)
    if current and not (current.is_admin and current.is_active):
        raise UserError("Only an admin can make a link.")


def _admins_who_can_log_in() -> QuerySet[User]:
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    return admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
