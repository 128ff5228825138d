from decimal import Decimal

from django.utils import timezone

from collection.models import Assignment, Item, Study
from collection.workflow import arrivals
from tests.collection.crowd import open_study
from turnloom_core.foundation import rows


def values(row):
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def test_plain_sql_reads_and_writes_the_same_values_as_the_orm(db):
    study = open_study(reward=Decimal("0.55"), scenarios=["Café: 100% 'busy'"])
    assignment = arrivals.begin(study.pk)
    item = Item(assignment=assignment, participant=assignment.participant, position=2)
    rows.insert(item)
    assert values(Item.objects.get(pk=item.pk)) == values(item)

    item.check_item, item.plausible, item.answered_at = {"turns": ["%s 🙂"]}, False, timezone.now()
    rows.update(item, "check_item", "plausible", "answered_at")
    assert values(Item.objects.get(pk=item.pk)) == values(item)

    for model, pk in [(Study, study.pk), (Assignment, assignment.pk), (Item, item.pk)]:
        assert repr(values(rows.get(model, pk))) == repr(values(model.objects.get(pk=pk)))
