from typing import TYPE_CHECKING

import click
from django.conf import settings

from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.startup import open_site

if TYPE_CHECKING:
    from turnloom_core.accounts.models import User


@click.group()
def user() -> None:
    """Invite people, and make reset links and API tokens."""


@user.command()
@click.argument("role", type=click.Choice(["annotator", "researcher", "admin"]))
def invite(role: str) -> None:
    """Print a link that makes one account."""
    open_site()
    from turnloom_core.accounts import people

    _print_link(people.invite(role, None))


@user.command()
@click.argument("email")
def reset(email: str) -> None:
    """Print a link at which EMAIL sets a new password."""
    open_site()
    from turnloom_core.accounts import people

    _print_link(people.reset_link(_find(email), None))


@user.command()
@click.argument("email")
@click.option("--prediction-only", is_flag=True, help="The token can ask for words and nothing else.")
def token(email: str, prediction_only: bool) -> None:
    """Print a new API token that acts as EMAIL."""
    open_site()
    from turnloom_core.accounts.tokens import create_token

    click.echo(create_token(_find(email), "made by a command", prediction_only=prediction_only))


def _find(email: str) -> "User":
    from turnloom_core.accounts.models import User

    if found := User.objects.filter(email=email.lower(), is_active=True).first():
        return found
    raise UserError(f"No active account has the address {email}.")


def _print_link(path: str) -> None:
    click.echo((settings.SITE_URL or "http://127.0.0.1:8000") + path)
