from typing import Any

from django.db import migrations, models


def keep_uploaded_topics(apps: Any, schema_editor: Any) -> None:
    dialogues = apps.get_model("collection", "Dialogue").objects.using(schema_editor.connection.alias)
    turns = apps.get_model("collection", "Turn").objects.filter(dialogue=models.OuterRef("pk"), author=None)
    dialogues.filter(models.Exists(turns)).exclude(topic="").update(uploaded_topic=models.F("topic"))


class Migration(migrations.Migration):
    dependencies = [
        ("collection", "0002_running_totals"),
    ]

    operations = [
        migrations.AddField(
            model_name="dialogue",
            name="uploaded_scenario",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="dialogue",
            name="uploaded_topic",
            field=models.CharField(blank=True, default="", max_length=100),
        ),
        migrations.RunPython(keep_uploaded_topics, migrations.RunPython.noop),
    ]
