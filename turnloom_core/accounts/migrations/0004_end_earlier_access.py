"""Adds no audit entries, since a restore knows this site's own backups by their last entry."""

from datetime import timedelta
from typing import Any

from django.db import migrations
from django.utils import timezone


def end_access_of_the_once_disabled(apps: Any, schema_editor: Any) -> None:
    users, tokens, trail = _tables(apps, schema_editor, "User", "ApiToken", "AuditEntry")
    for user in users.all():
        disabled = trail.filter(action="user.disable", subject=user.email).order_by("pk").last()
        if disabled or not user.is_active:
            users.filter(pk=user.pk).update(session_version=1)
            until = disabled.at if user.is_active else timezone.now()
            tokens.filter(user=user, created_at__lte=until).delete()


def keep_safe_reset_links(apps: Any, schema_editor: Any) -> None:
    """Earlier links have no salt, so one row stands for all of a person's, and each of them must be safe."""
    users, links, trail = _tables(apps, schema_editor, "User", "ResetLink", "AuditEntry")
    today = trail.filter(at__gt=timezone.now() - timedelta(days=1)).order_by("pk")
    for user in users.filter(is_active=True):
        made = list(today.filter(action__in=["user.reset-link", "user.reset-mail"], subject=user.email))
        makers = {entry.actor for entry in made if entry.actor}
        if not made or len(makers) > 1:
            continue
        maker, since = next(iter(makers), None), today.filter(pk__gt=made[0].pk)
        if since.filter(action="user.disable", subject=user.email).exists():
            continue
        if maker and since.filter(action__in=["user.role", "user.disable"], subject=maker.email).exists():
            continue
        by_mail = maker is None and made[-1].action == "user.reset-mail"
        links.create(user=user, salt="", made_by=maker, by_mail=by_mail, created_at=made[-1].at)


def _tables(apps: Any, schema_editor: Any, *names: str) -> list[Any]:
    return [apps.get_model("accounts", name).objects.using(schema_editor.connection.alias) for name in names]


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_reset_links")]
    operations = [
        migrations.RunPython(end_access_of_the_once_disabled, migrations.RunPython.noop),
        migrations.RunPython(keep_safe_reset_links, migrations.RunPython.noop),
    ]
