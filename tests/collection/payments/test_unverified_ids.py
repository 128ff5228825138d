"""Ids that nobody vouches for are not paid for coming."""

from collection.payments.actions import decisions
from collection.payments.ledger import debts
from collection.payments.models import State
from collection.payments.platforms import recruitment_of
from collection.studies import lifecycle
from tests.collection.payments.conftest import SETTINGS, answer_items


def test_made_up_panel_ids_that_answer_nothing_get_no_money_and_no_code(researcher, client):
    study = lifecycle.create_study(researcher, **SETTINGS | {"target": 1}, recruiter="panel")
    lifecycle.launch(study)

    def join(person):
        return client.get(study.join_path, {"participantId": person}, follow=True).text

    for person in ("early", "honest"):
        join(person)
    answer_items(study.assignments.get(participant__platform_id="honest"), 0)
    answer_items(study.assignments.get(participant__platform_id="early"), 0)
    assert recruitment_of(study).code not in join("early") + join("late")
    debts.record_work(study)
    study.refresh_from_db()
    assert not study.payments.exists() and study.committed == study.place_cost


def test_an_unlisted_mturk_visit_with_no_answers_gives_its_money_back_unless_a_person_pays(mturk):
    place = mturk.fake.take_place("A1")
    lifecycle.close(mturk.study)
    mturk.open(place)
    mturk.fake.leave(place)
    mturk.settle()
    assert (mturk.payment(place).state, mturk.study.committed) == (State.REJECTED, 0)
    decisions.pay(mturk.payment(place), None)
    mturk.sync()
    assert mturk.payment(place).is_on_offer


def test_a_worker_who_found_no_work_is_paid_however_late_they_submit(mturk):
    place = mturk.fake.take_place("A1")
    lifecycle.close(mturk.study)
    mturk.open(place)
    mturk.settle()
    assert mturk.payment(place).state == State.REJECTED
    mturk.complete(place)
    mturk.sync()
    assert (mturk.payment(place).state, mturk.paid()) == (State.CONFIRMED, [60])
