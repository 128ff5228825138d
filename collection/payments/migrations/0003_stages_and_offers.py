from decimal import Decimal
from typing import Any

import django.core.validators
from django.db import migrations, models

# The notes by which the earlier version told how a make-up HIT stood.
STAGES = {
    "They left without submitting, so a HIT for this amount is on offer to them alone.": "on offer",
    "They did not take the HIT that would have paid this. Pay it another way, or cancel it.": "offer expired",
}


def fill_in(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("payments", model).objects.using(schema_editor.connection.alias)

    for note, stage in STAGES.items():
        rows("Payment").filter(note=note).update(stage=stage)
    # These may have had a status that was only passing, so they are read again.
    rows("Submission").filter(status="other").update(reconciled=False)
    # A webhook was recorded as on without having been confirmed.
    rows("Recruitment").update(subscribed=False)
    rows("Recruitment").filter(vacant__gt=0, halt__in=["none", "changing"]).update(offering=True)


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0002_running_totals"),
    ]

    operations = [
        migrations.AddField(
            model_name="payment",
            name="stage",
            field=models.CharField(
                blank=True,
                choices=[
                    ("on offer", "On Offer"),
                    ("offer expired", "Offer Expired"),
                    ("marked paid", "Marked Paid"),
                    ("return asked", "Return Asked"),
                ],
                max_length=15,
            ),
        ),
        migrations.AddField(
            model_name="recruitment",
            name="amount_needed",
            field=models.DecimalField(
                decimal_places=2,
                default=Decimal("0"),
                max_digits=12,
                validators=[django.core.validators.MinValueValidator(0)],
            ),
        ),
        migrations.AddField(
            model_name="recruitment",
            name="offering",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="adjustment",
            field=models.DecimalField(
                decimal_places=2,
                default=Decimal("0"),
                max_digits=12,
                validators=[django.core.validators.MinValueValidator(0)],
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="status",
            field=models.CharField(
                choices=[
                    ("working", "working"),
                    ("submitted", "submitted"),
                    ("approved", "approved"),
                    ("rejected", "rejected"),
                    ("returned", "returned"),
                    ("timed out", "timed out"),
                    ("other", "other"),
                    ("unclear", "unclear"),
                ],
                max_length=10,
            ),
        ),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
