from collections import Counter

from django.db import migrations, models

from collection.models.studies import CounterField


class Migration(migrations.Migration):
    dependencies = [
        ("collection", "0004_unpublished_removals"),
    ]

    operations = [
        migrations.AddField("study", "payment_totals", CounterField(default=Counter)),
        migrations.AlterField("study", "dialogue_counts", CounterField(default=Counter)),
        migrations.AlterField("study", "removed_turn_counts", CounterField(default=Counter)),
        migrations.AlterField("study", "review_counts", CounterField(default=Counter)),
        migrations.AlterField("study", "scenario_counts", CounterField(default=Counter)),
        migrations.RenameField("study", "sittings_worked", "assignments_worked"),
        migrations.RemoveConstraint("assignment", "one_sitting_at_a_time"),
        migrations.AddConstraint(
            "assignment",
            models.UniqueConstraint(
                name="one_assignment_at_a_time", fields=["participant"], condition=~models.Q(state="ended")
            ),
        ),
    ]
