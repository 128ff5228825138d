"""Makes every follow due once, since its models were trained before personal details were masked."""

from typing import Any

from django.db import migrations


def forget_attempts(apps: Any, schema_editor: Any) -> None:
    apps.get_model("modeling", "Follow").objects.using(schema_editor.connection.alias).update(tried_at=None)


class Migration(migrations.Migration):
    dependencies = [("modeling", "0004_private_words")]

    operations = [migrations.RunPython(forget_attempts)]
