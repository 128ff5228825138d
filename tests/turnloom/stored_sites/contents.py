import hashlib

from click.testing import CliRunner

from collection.models import Participant, Study
from corpora.models import Corpus
from modeling.models import Report, StoredModel
from modeling.reports.publishing import content_of
from turnloom.backup.rows import all_models
from turnloom.cli import main
from turnloom_core.accounts.pseudonyms import pseudonymiser

# Django's own tables follow the code, and a restore adds to the trail.
UNCOUNTED = ("auth.", "contenttypes.", "accounts.AuditEntry")


def printed(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def contents():
    """Something from each store: the tables, both keys, a corpus's files, a model's file and the reports."""
    counts = {model._meta.label: model._base_manager.count() for model in all_models()}
    # What was a row of this table is now a group of keys in the study's totals.
    counts["payments.Tally"] = sum(key.endswith("/rows") for key in Study.objects.get().payment_totals)
    text = printed("corpus", "export", Corpus.objects.get().name, "--format", "text")
    return {
        "rows": {
            label: count for label, count in counts.items() if count and not label.startswith(UNCOUNTED)
        },
        "pseudonym": pseudonymiser()("someone"),
        "personal_link": Participant.objects.earliest("pk").get_absolute_url(),
        "corpus": hashlib.sha256(text.encode()).hexdigest(),
        "prediction": printed("predict", StoredModel.objects.get().name, "Do you ").split(),
        "report_panels": [len(content_of(report).sections) for report in Report.objects.order_by("pk")],
    }
