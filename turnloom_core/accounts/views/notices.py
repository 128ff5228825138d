"""What pages say after access has been ended."""

from django.contrib import messages
from django.http import HttpRequest
from django.template.defaultfilters import pluralize


def password_changed(request: HttpRequest, tokens_ended: int) -> None:
    tokens = f" {tokens_ended} API token{pluralize(tokens_ended, ' was,s were')} revoked."
    messages.success(
        request, f"Password changed. Other browsers are logged out.{tokens if tokens_ended else ''}"
    )


def revoked(request: HttpRequest, what: str, count: int) -> None:
    if count:
        messages.success(request, f"The {what} no longer works.")
    else:
        messages.warning(
            request, f"Nothing was done, because that {what} had already been used up or revoked."
        )
