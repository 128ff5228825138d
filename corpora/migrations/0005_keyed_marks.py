import hashlib
import hmac
import secrets
import struct
from typing import Any

from django.db import migrations

TEXT, WHOLE, OWN = 0, 1, 4


def key_the_hashes(apps: Any, schema_editor: Any) -> None:
    """Plain hashes become the marks of `corpora.erasure.marks`, and so hold in every corpus."""
    database = schema_editor.connection.alias
    keys = apps.get_model("accounts", "SiteKey").objects.using(database)
    for erasure in apps.get_model("corpora", "Erasure").objects.using(database).all():
        if not erasure.marks:
            continue
        secret = keys.get_or_create(name="pseudonyms", defaults={"secret": secrets.token_hex(32)})[0].secret
        key = hmac.digest(secret.encode(), b"\0erased text", "sha256")
        messages = [struct.pack("<BQ", kind, text) for text in erasure.marks for kind in (TEXT, WHOLE, OWN)]
        digests = [hashlib.blake2b(message, key=key, digest_size=8).digest() for message in messages]
        erasure.marks = sorted({int.from_bytes(digest, "little") for digest in digests})
        erasure.save(using=database, update_fields=["marks"])


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_signing_key"), ("corpora", "0004_erasure_by_text")]
    operations = [migrations.RunPython(key_the_hashes, migrations.RunPython.noop)]
