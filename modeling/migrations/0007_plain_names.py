from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("modeling", "0006_masking_rules")]

    operations = [
        migrations.RemoveConstraint("build", "one_build_a_number"),
        migrations.RenameModel("Follow", "ModelGroup"),
        migrations.RenameModel("Predictor", "StoredModel"),
        migrations.RenameModel("Build", "ModelVersion"),
        migrations.RenameModel("Step", "ReportStep"),
        migrations.RenameField("storedmodel", "follow", "group"),
        migrations.RenameField("modelversion", "predictor", "model"),
        migrations.AddConstraint(
            "modelversion", models.UniqueConstraint(fields=("model", "number"), name="one_build_a_number")
        ),
        # The rest change only related names and help text.
        migrations.AlterField(
            "modelgroup", "corpus", models.ForeignKey("corpora.corpus", models.PROTECT, related_name="groups")
        ),
        migrations.AlterField(
            "modelgroup",
            "report",
            models.OneToOneField("modeling.report", models.SET_NULL, null=True, related_name="group"),
        ),
        migrations.AlterField(
            "storedmodel",
            "group",
            models.ForeignKey("modeling.modelgroup", models.CASCADE, related_name="models"),
        ),
        migrations.AlterField(
            "modelversion",
            "model",
            models.ForeignKey("modeling.storedmodel", models.CASCADE, related_name="model_versions"),
        ),
        migrations.AlterField(
            "modelversion",
            "versions",
            models.ManyToManyField("corpora.corpusversion", related_name="model_versions"),
        ),
        migrations.AlterField(
            "report", "content", models.JSONField(help_text="A reports.content.Content.", null=True)
        ),
    ]
