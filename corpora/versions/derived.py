"""Files made from a version's own. Each lies in the folder it is made from, and is deleted with it."""

from collections.abc import Callable
from pathlib import Path

from django.core.files.storage import default_storage

from corpora.models import CorpusVersion
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.files import delete_file, local_path, scratch_folder, store_file


def derived_file(version: CorpusVersion, field: str, name: str, write: Callable[[Path], None]) -> Path:
    """The file in the folder that `field` names. It is made on the spot if it is not there yet."""
    folder = getattr(version, field)
    stored = f"{folder}/{name}"
    if not default_storage.exists(stored):
        with scratch_folder() as scratch:
            write(scratch / name)
            store_file(stored, scratch / name)
        if not CorpusVersion.objects.filter(pk=version.pk, **{field: folder}).exists():
            delete_file(stored)  # An erasure emptied the folder meanwhile.
            raise UserError(f"{version} has just changed. Try again.")
    return local_path(stored)
