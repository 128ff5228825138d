import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpora", "0003_models_shared"),
    ]

    operations = [
        migrations.RenameField(model_name="erasure", old_name="fingerprints", new_name="marks"),
        migrations.AddField(
            model_name="erasure",
            name="author",
            field=models.CharField(
                blank=True, help_text="The pseudonym of whoever withdrew.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="erasure",
            name="kind",
            field=models.CharField(
                choices=[
                    ("documents", "Documents"),
                    ("withdrawal", "Withdrawal"),
                    ("copies", "Copies"),
                    ("ids", "Ids"),
                ],
                default="ids",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="erasure",
            name="marks",
            field=models.JSONField(
                default=list, help_text="Keyed hashes of the text, which no import brings back."
            ),
        ),
        migrations.AddField(
            model_name="erasure",
            name="written_since",
            field=models.DateTimeField(help_text="When they began to write.", null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="sifted",
            field=models.BooleanField(
                default=False, help_text="Erased text has been taken out of its files."
            ),
        ),
        migrations.CreateModel(
            name="Authorship",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("keys", models.BinaryField(help_text="A 64-bit hash of each author's pseudonym.")),
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="corpora.corpusversion",
                    ),
                ),
            ],
        ),
    ]
