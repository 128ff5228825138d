import re
from typing import Any

from django.db import migrations

# How an import used to describe its files. Later imports added theirs after a semicolon.
IMPORTED = re.compile(r"(?:^|; )Imported from (.*?)(?=; |\Z)", re.DOTALL)


def separate_file_names(apps: Any, schema_editor: Any) -> None:
    """File names move out of the source's text, so that a release can leave them out."""
    versions = apps.get_model("corpora", "CorpusVersion").objects.using(schema_editor.connection.alias)
    for pk, provenance in list(versions.values_list("pk", "provenance")):
        if files := IMPORTED.findall(provenance.get("source", "")):
            source = IMPORTED.sub("", provenance["source"]).removeprefix("; ")
            versions.filter(pk=pk).update(provenance=provenance | {"source": source, "imported_from": files})


def clear_previews(apps: Any, schema_editor: Any) -> None:
    """A preview may show text that was erased after it was made. It is rebuilt when it is next opened."""
    database = schema_editor.connection.alias
    if apps.get_model("corpora", "Erasure").objects.using(database).exists():
        uploads = apps.get_model("corpora", "Upload").objects.using(database)
        uploads.filter(committed=False).update(preview=None, job=None)


class Migration(migrations.Migration):
    dependencies = [("corpora", "0005_keyed_marks")]
    operations = [
        migrations.RenameField("upload", "sifted", "filtered"),
        migrations.RunPython(separate_file_names, migrations.RunPython.noop),
        migrations.RunPython(clear_previews, migrations.RunPython.noop),
    ]
