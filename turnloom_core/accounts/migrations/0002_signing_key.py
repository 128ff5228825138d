import secrets
from typing import Any

from django.db import migrations, models

from foundation.home import home


def store_signing_key(apps: Any, schema_editor: Any) -> None:
    """A site that kept its key in a file goes on with it, so that participants' links still work."""
    file = home() / "secret-key"
    secret = file.read_text() if file.exists() else secrets.token_hex(32)
    keys = apps.get_model("accounts", "SiteKey").objects.using(schema_editor.connection.alias)
    keys.create(name="signing", secret=secret)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [
        migrations.AlterField(model_name="sitekey", name="secret", field=models.TextField()),
        migrations.RunPython(store_signing_key),
    ]
