"""Reset links by mail. Anyone may ask, so the answer should not show whether an address has an account."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core import mail
from django.core.mail.backends.base import BaseEmailBackend
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from turnloom_core.accounts import passwords
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import AuditEntry, ResetLink, User
from turnloom_core.foundation.errors import UserError

BETWEEN_MAILS = timedelta(minutes=10)
log = logging.getLogger(__name__)


def send_reset_mail(email: str) -> None:
    """Raises a UserError unless there is good reason to think that mail is going out."""
    connection = mail.get_connection()
    try:
        # Before the address is looked up, so that a server that is away gives everyone the same answer.
        connection.open()
    except OSError as error:  # smtplib's errors are among these.
        log.error("The mail server is away, or refused to log us in (%s).", type(error).__name__)
        raise UserError(
            "No link was sent, because the site cannot use its mail server. "
            "Try again, or ask an admin for a reset link."
        ) from error
    try:
        if link := _new_link(email):
            _send(link, connection)
    finally:
        with suppress(OSError):
            connection.close()
    # Only an account's mail can be refused. So for a while, everyone who asks is told of a refusal.
    if _recent_refusals().exists():
        raise UserError(
            "The mail server has refused a message in the last ten minutes, so a link may not have been "
            "sent. If none arrives, try again, or ask an admin for a reset link."
        )


@transaction.atomic
def _new_link(email: str) -> ResetLink | None:
    user = User.objects.select_for_update(no_key=True).filter(email=email.lower(), is_active=True).first()
    if user is None or not user.has_usable_password():
        return None
    # Or this would be a way to flood a colleague's inbox.
    if user.reset_links.filter(by_mail=True, created_at__gt=timezone.now() - BETWEEN_MAILS).exists():
        return None
    return passwords.new_link(user, by_mail=True)


def _send(link: ResetLink, connection: BaseEmailBackend) -> None:
    email = link.user.email
    body = render_to_string("accounts/reset_email.txt", {"link": settings.SITE_URL + passwords.path_of(link)})
    try:
        mail.send_mail("Reset your Turnloom password", body, None, [email], connection=connection)
    except OSError as error:
        log.error("The mail server refused a reset mail (%s).", type(error).__name__)
        link.delete()  # So that the person can ask again at once.
        if not _recent_refusals().filter(subject=email).exists():  # Or a stranger could fill the trail.
            record(None, "user.reset-mail-refused", email, reason=type(error).__name__)
    else:
        record(None, "user.reset-mail", email)


def _recent_refusals() -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(action="user.reset-mail-refused", at__gt=timezone.now() - BETWEEN_MAILS)
