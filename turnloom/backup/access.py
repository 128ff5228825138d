"""A restore never gives back access that has been taken away since the backup."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import ManyToManyField, Model

from collection.models import Participant, Study
from collection.workflow.people import block
from corpora.models import Corpus
from modeling.models import Report
from turnloom.backup.rows import all_models
from turnloom_core.accounts.models import Owned

# Fields that open a thing to more people. Each keeps today's value.
ACCESS_FIELDS: dict[type[Model], list[str]] = {
    Study: ["access_code", "open_link"],
    Corpus: ["models_shared"],
    Report: ["public_key", "public_text", "published_by"],
}


@contextmanager
def keeping_todays_access() -> Iterator[None]:
    """Wraps the loading of a snapshot from this site's own past, in which an id means the same thing."""
    owned = [model for model in all_models() if issubclass(model, Owned)]
    lists = [model._meta.get_field("shared_with") for model in owned] + [Study._meta.get_field("reviewers")]
    members = {field: _pairs(field) for field in lists}
    values = {model: list(model._base_manager.values("pk", *names)) for model, names in ACCESS_FIELDS.items()}
    blocked = set(Participant.objects.exclude(blocked_at=None).values_list("pk", flat=True))
    yield
    for field, today in members.items():
        for thing, person in _pairs(field) - today:
            if person is not None:
                getattr(field.model._base_manager.get(pk=thing), field.name).remove(person)
    # Whatever was deleted since the backup comes back with no public link and no shared models.
    Corpus._base_manager.update(models_shared=False)
    Report.objects.update(public_key="", public_text=False)
    for model, rows in values.items():
        for row in rows:
            model._base_manager.filter(pk=row.pop("pk")).update(**row)
    for participant in Participant.objects.filter(pk__in=blocked, blocked_at=None):
        block(participant, None)


def _pairs(field: ManyToManyField) -> set[tuple[int, int | None]]:
    return set(field.model._base_manager.values_list("pk", field.name))
