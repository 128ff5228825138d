import json
import os
import tempfile

from tests.turnloom.stored_sites import FOLDER
from turnloom_core.foundation.startup import open_site


def make():
    from django.conf import settings

    from collection.payments.ledger.debts import record_work
    from tests.turnloom.furnished import furnish
    from tests.turnloom.stored_sites.contents import contents
    from turnloom.backup.archive import write_backup
    from turnloom_core.accounts.models import User
    from turnloom_core.accounts.pseudonyms import pseudonymiser
    from turnloom_core.jobs.models import Job

    owner = User(email="owner@example.org", role="admin")
    owner.set_unusable_password()
    record_work(furnish(owner).study)
    pseudonymiser()
    Job.objects.update(worker="")  # It names this machine.
    (FOLDER / f"{settings.RELEASE}.json").write_text(json.dumps(contents(), indent=2) + "\n")
    write_backup(FOLDER / f"{settings.RELEASE}.zip", lambda *_: None)


with tempfile.TemporaryDirectory() as home:
    os.environ.update(TURNLOOM_HOME=home, TURNLOOM_SECRET_KEY="", DATABASE_URL="", TURNLOOM_S3_BUCKET="")
    open_site()
    make()
