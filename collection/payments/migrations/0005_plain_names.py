from typing import Any

from django.db import migrations, models

OFFLINE = {"url": "", "worker_sites": [""], "key": ""}


def convert(apps: Any, schema_editor: Any) -> None:
    def rows(label: str) -> Any:
        return apps.get_model(label).objects.using(schema_editor.connection.alias)

    recruitments = rows("payments.Recruitment")
    recruitments.filter(stop_reason="there").update(stop_reason="external")
    for study in rows("collection.Study").filter(simulated=True):
        recruitments.update_or_create(study=study, defaults={"connection_override": OFFLINE})
    if schema_editor.connection.vendor == "postgresql":  # Or it refuses to alter these tables next.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0004_totals_on_the_study"),
    ]

    operations = [
        migrations.RenameModel("Sheet", "PaymentSheet"),
        migrations.RenameField("payment", "visit", "external_id"),
        migrations.RenameField("payment", "stage", "substate"),
        migrations.RemoveConstraint("submission", "one_submission_a_visit"),
        migrations.RenameField("submission", "visit", "external_id"),
        migrations.AddConstraint(
            "submission",
            models.UniqueConstraint(name="submission_stored_once", fields=["study", "person", "external_id"]),
        ),
        migrations.RenameField("recruitment", "resting", "idle"),
        migrations.RenameField("recruitment", "halt", "stop_reason"),
        migrations.RemoveField("recruitment", "stand_in_url"),
        migrations.AddField("recruitment", "connection_override", models.JSONField(null=True)),
        migrations.AlterField(
            "recruitment",
            "stop_reason",
            models.CharField(
                choices=[
                    ("none", "None"),
                    ("changing", "Unconfirmed"),
                    ("paused", "Paused"),
                    ("ended", "Ended"),
                    ("external", "External"),
                ],
                default="none",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            "payment",
            "method",
            models.CharField(
                blank=True,
                choices=[
                    ("approval", "by approval"),
                    ("bonus", "as a bonus"),
                    ("make-up", "by a compensation HIT"),
                    ("sheet", "from a sheet"),
                    ("by hand", "another way"),
                ],
                max_length=10,
            ),
        ),
        migrations.RunPython(convert, migrations.RunPython.noop),
    ]
