from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("collection", "0005_totals"),
    ]

    operations = [
        migrations.RenameField("turn", "gist", "stem_hash"),
    ]
