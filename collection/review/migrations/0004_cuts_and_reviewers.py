from typing import Any

from django.db import migrations

from collection.review import tallies


def _tables(apps: Any, schema_editor: Any, *labels: str) -> list[Any]:
    return [apps.get_model(label).objects.using(schema_editor.connection.alias) for label in labels]


def count_cuts_by_turn(apps: Any, schema_editor: Any) -> None:
    reviews, studies = _tables(apps, schema_editor, "review.Review", "collection.Study")
    for study in studies:
        study.review_counts = tallies.count(reviews.filter(dialogue__study=study))
        study.save(update_fields=["review_counts"])


def remove_former_colleagues(apps: Any, schema_editor: Any) -> None:
    """A colleague could name themself a reviewer, and stay one when their share ended.

    Who named a reviewer was not stored, so all go who once had a share and have none now. The trail has
    only names: a share by the owner of something that no longer has its name may be of this study.
    """
    studies, corpora, trail = _tables(
        apps, schema_editor, "collection.Study", "corpora.Corpus", "accounts.AuditEntry"
    )
    shares = list(trail.filter(action="share"))
    names = {*studies.values_list("name", flat=True), *corpora.values_list("name", flat=True)}
    for study in studies:
        once_shared_with = {
            email
            for share in shares
            if share.subject == study.name
            or (share.actor_id == study.owner_id and share.subject not in names)
            for email in share.detail.get("people", "").split(", ")
        }
        for person in study.reviewers.filter(email__in=once_shared_with).exclude(
            pk__in=study.shared_with.all()
        ):
            study.reviewers.remove(person)
            detail = {"person": person.email, "kind": "study", "id": study.pk}
            trail.create(action="reviewer.remove", subject=study.name, detail=detail)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("corpora", "0001_initial"),
        ("review", "0003_edits"),
    ]

    operations = [
        migrations.RunPython(count_cuts_by_turn, migrations.RunPython.noop),
        migrations.RunPython(remove_former_colleagues, migrations.RunPython.noop),
    ]
