from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("collection", "0006_stem_hash"),
    ]

    operations = [
        migrations.RemoveField("study", "accepted_unread"),
    ]
