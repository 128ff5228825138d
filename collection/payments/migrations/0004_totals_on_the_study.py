from typing import Any

from django.db import migrations, models
from django.db.models import Count, Sum


def count_totals(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("collection", "Study").objects.using(schema_editor.connection.alias)
    for study in studies:
        groups = study.payments.values_list("kind", "state", "method")
        totals = {
            f"{kind}/{state}/{method}/{column}": round(value)
            for kind, state, method, rows, amount, cost in groups.annotate(
                Count("pk"), Sum("amount"), Sum("cost")
            )
            for column, value in {"rows": rows, "amount": amount * 100, "cost": cost * 100}.items()
        }
        studies.filter(pk=study.pk).update(payment_totals=totals)
    if schema_editor.connection.vendor == "postgresql":  # Or it refuses to alter these tables next.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("collection", "0005_totals"),
        ("payments", "0003_stages_and_offers"),
    ]

    operations = [
        migrations.DeleteModel("Tally"),
        migrations.RemoveField("recruitment", "committed"),
        migrations.AddField("recruitment", "topped_up_twice", models.PositiveIntegerField(default=0)),
        migrations.AlterField(
            "payment",
            "assignment",
            models.ForeignKey("collection.assignment", models.PROTECT, null=True, related_name="payments"),
        ),
        migrations.RunPython(count_totals, migrations.RunPython.noop),
    ]
