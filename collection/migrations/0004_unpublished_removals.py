from typing import Any

from django.db import migrations, models


def note_stale_versions(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    published = apps.get_model("collection", "Turn").objects.using(database).filter(published=True)
    stale = published.exclude(state="live", dialogue__state="accepted")
    studies = apps.get_model("collection", "Study").objects.using(database)
    studies.filter(pk__in=stale.values("dialogue__study")).update(unpublished_removals=1)


class Migration(migrations.Migration):
    dependencies = [("collection", "0003_uploaded_labels")]

    operations = [
        migrations.AddField(
            model_name="study", name="unpublished_removals", field=models.PositiveIntegerField(default=0)
        ),
        migrations.RunPython(note_stale_versions, migrations.RunPython.noop),
    ]
