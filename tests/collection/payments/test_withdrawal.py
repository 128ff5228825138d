from decimal import Decimal

from django.apps import apps
from django.core import serializers

from collection import withdrawal
from collection.payments.actions import bonuses, decisions
from collection.payments.models import State
from collection.payments.platforms import recruitment_of
from tests.collection.payments.conftest import REASON
from turnloom_core.accounts.models import AuditEntry


def everything_stored():
    models = [*apps.get_app_config("payments").get_models(), AuditEntry]
    return "".join(serializers.serialize("json", model.objects.all()) for model in models)


def test_someone_who_withdraws_keeps_their_pay_and_no_remark_on_them_stays(prolific):
    work = prolific.approved()
    bonuses.give_bonus(work, Decimal("0.25"), "For the story about Dr Okafor", "1", None)
    assert "Okafor" in AuditEntry.objects.get(action="payment.bonus").detail["reason"]
    withdrawal.withdraw(work.assignment.participant)
    assert "Okafor" not in everything_stored()
    prolific.settle()
    assert prolific.paid() == [60, 25]


def test_reasons_for_rejecting_their_work_or_a_reply_to_it_are_erased_and_the_rejections_stand(prolific):
    recruitment_of(prolific.study).update(review_hours=24)
    own, reply = prolific.approved("A1"), prolific.approved("A2")
    unrelated = prolific.fake.take_place("A3")
    prolific.fake.submit(unrelated)
    prolific.sync()
    for payment in (own, reply):
        decisions.reject(payment, f"It names Dr Okafor. {REASON}", None)
    decisions.reject(prolific.payment(unrelated), REASON, None)
    withdrawal.withdraw(own.assignment.participant)
    assert "Okafor" not in everything_stored() and prolific.payment(unrelated).reason == REASON.strip()
    prolific.sync()
    assert set(prolific.study.payments.values_list("state", "submission__status")) == {
        (State.REJECTED, "rejected")
    }
