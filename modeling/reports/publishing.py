"""Decides which parts of a report a person may see, and manages its public link."""

import secrets

from django.db import transaction
from django.db.models import Q, QuerySet

from corpora.models import Corpus, CorpusVersion
from corpora.personal_details import RULES_VERSION
from modeling import access, storage
from modeling.experiments.designs import Design
from modeling.models import Replay, Report
from modeling.personal_details import details_in
from modeling.reports.content import Content
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.shown import NOTHING_SHOWN, Shown


def content_of(report: Report) -> Content | None:
    """The whole dashboard, as a command sees it."""
    return content_for(report, access.readable_by(None))


def content_for(report: Report, readable: QuerySet[Corpus]) -> Content | None:
    """The dashboard, without any corpus text that a reader of these corpora may not see."""
    if report.content is None:
        return None
    content = Content.model_validate(report.content)
    shown = _quotable_versions(report, readable).in_bulk()
    content = content.without_quotes({section.quotes for section in content.sections} - shown.keys())
    if report.masking_rules < RULES_VERSION:
        content.sections = [
            section.without_details(details_in(shown[section.quotes]).words) if section.quotes else section
            for section in content.sections
        ]
    return content


def replays_for(report: Report, readable: QuerySet[Corpus]) -> QuerySet[Replay]:
    return report.replays.filter(version__in=_quotable_versions(report, readable))


def _quotable_versions(report: Report, readable: QuerySet[Corpus]) -> QuerySet[CorpusVersion]:
    """Revoked versions are left out at once, before the job that deletes their words has run."""
    if access.closed_sources(report, readable).exists():  # A replay also shows which words its models know.
        return CorpusVersion.objects.none()
    held = Q(pk__in=report.quotes.values("pk")) | Q(pk__in=report.replays.values("version"))
    return CorpusVersion.objects.filter(held, revoked_at=None, corpus__in=readable)


def readable_by_link(report: Report) -> QuerySet[Corpus]:
    """The corpora that the public link may quote. A report can gain other corpora after it is published."""
    return access.publishable_by(report.published_by) if report.public_text else Corpus.objects.none()


@transaction.atomic
def publish(
    report: Report, actor: User | None, *, with_text: bool = False, shown: Shown = NOTHING_SHOWN
) -> None:
    """Give the report a link that anyone can open. It stays the same until it is revoked."""
    stored = Report.objects.select_for_update().only("public_key", "public_text").get(pk=report.pk)
    shown.check(the_link=bool(stored.public_key), showing_text=stored.public_text)
    if report.published_at is None:
        raise UserError("There is nothing to publish until the experiment has run.")
    if with_text and (obstacle := obstacle_to_text(report, actor)):
        raise UserError(obstacle)
    report.public_key = stored.public_key or secrets.token_urlsafe(18)
    report.public_text, report.published_by = with_text, actor
    report.save(update_fields=["public_key", "public_text", "published_by"])
    record(actor, "report.publish", report, with_text=with_text)


def obstacle_to_text(report: Report, publisher: User | None) -> str:
    """Why its text cannot be published, or "". The design is used, as a later run may add more text."""
    design, own = Design.model_validate_json(report.design), access.publishable_by(publisher)
    for version in design.tested_versions(list(report.versions.select_related("corpus"))):
        if not own.contains(version.corpus):
            return f"Only the owner of {version.corpus} or an admin can publish its text."
    if corpus := access.closed_sources(report, own).first():
        return (
            f"Its models learnt from {corpus}, whose owner has not allowed its models to be shared. "
            "Until they do, only an admin can publish its words."
        )
    return ""


@transaction.atomic
def delete_words(report: Report, versions: QuerySet[CorpusVersion]) -> None:
    """Deletes the sections and replays that quote these versions. The figures stay."""
    stored = Report.objects.select_for_update().get(pk=report.pk)
    gone = list(report.quotes.filter(pk__in=versions).values_list("pk", flat=True))
    if gone and stored.content:
        report.content = Content.model_validate(stored.content).without_quotes(gone).model_dump(mode="json")
        report.save(update_fields=["content"])
    report.quotes.remove(*gone)
    storage.delete_with_files(report.replays.filter(version__in=versions))


def unpublish(report: Report, actor: User | None) -> None:
    report.public_key, report.public_text = "", False
    report.save(update_fields=["public_key", "public_text"])
    record(actor, "report.unpublish", report)
