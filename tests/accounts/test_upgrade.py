"""Sessions, tokens and reset links from before there were rows for links."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.tokens import default_token_generator
from django.db import connection
from django.utils.http import urlsafe_base64_encode

from tests.accounts.visits import is_logged_in, link_works, token_works
from turnloom_core.accounts import passwords, people
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import Role, User
from turnloom_core.accounts.tokens import create_token


def upgrade():
    for operation in import_module(
        "turnloom_core.accounts.migrations.0004_end_earlier_access"
    ).Migration.operations:
        operation.code(apps, SimpleNamespace(connection=connection))


def earlier_link(user, by, action="user.reset-link"):
    record(by, action, user.email)
    return (
        f"/reset/{urlsafe_base64_encode(str(user.pk).encode())}/{default_token_generator.make_token(user)}/"
    )


def test_sessions_and_tokens_survive_unless_their_account_was_disabled(make_user, admin, client_for):
    users = _, revived, disabled = [make_user(Role.RESEARCHER) for _ in range(3)]
    assert all(user.get_session_auth_hash() == AbstractBaseUser.get_session_auth_hash(user) for user in users)
    sessions, secrets = list(map(client_for, users)), [create_token(user, "old") for user in users]
    record(admin, "user.disable", revived.email)
    record(admin, "user.enable", revived.email)
    secrets.append(create_token(revived, "made since"))
    User.objects.filter(pk=disabled.pk).update(is_active=False)
    upgrade()
    User.objects.update(is_active=True)
    assert list(map(is_logged_in, sessions)) == [True, False, False]
    assert list(map(token_works, secrets)) == [True, False, False, True]


def test_safe_reset_links_survive_and_can_then_be_ended(make_user, admin):
    mailed, helped, orphaned, revived = (make_user(Role.RESEARCHER) for _ in range(4))
    former_admin = make_user(Role.RESEARCHER)
    links = [
        earlier_link(mailed, None, "user.reset-mail"),
        earlier_link(helped, admin),
        earlier_link(orphaned, former_admin),
        earlier_link(revived, admin),
    ]
    record(admin, "user.role", former_admin.email, was="admin", now="researcher")
    record(admin, "user.disable", revived.email)
    upgrade()
    assert list(map(link_works, links)) == [True, True, False, False]
    assert {link.origin for link in passwords.open_links()} == {"sent by mail", f"made by {admin.email}"}
    people.change_access(admin, role=Role.RESEARCHER, is_active=True, by=make_user(Role.ADMIN))
    assert list(map(link_works, links)) == [True, False, False, False]
