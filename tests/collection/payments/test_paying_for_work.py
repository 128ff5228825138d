from decimal import Decimal
from itertools import product

import pytest
from django.db import IntegrityError

from collection.payments.actions import decisions
from collection.payments.ledger import entries
from collection.payments.ledger.differences import count_unlisted, differences
from collection.payments.models import Decision, Kind, State
from collection.payments.paying.payouts import FAILURES_PER_RUN
from collection.payments.paying.rules import PayoutAction, next_action
from collection.payments.platforms import platform_of, recruitment_of
from collection.recruiters.base import PAID_BY_APPROVAL, SubmissionStatus
from collection.recruiters.connections import ATTEMPTS
from collection.recruiters.prolific.recruiter import Prolific
from collection.simulation.fakes import mturk_state, prolific_state
from collection.simulation.fakes.faults import Fault
from collection.studies import lifecycle
from collection.workflow import assignments
from tests.collection.payments.conftest import KINDS_OF_FAULT, REASON
from turnloom_core.foundation.errors import UserError

on_prolific_alone = pytest.mark.parametrize("new_lab", ["prolific"], indirect=True)


def explanations(lab):
    return [difference.explanation for difference in differences(lab.study)]


def test_honest_work_is_approved_once_without_anyone_asking(lab):
    place = lab.finish()
    lab.sync(times=3)
    payment = lab.payment(place)
    assert (payment.state, payment.amount, payment.currency) == (State.CONFIRMED, Decimal("0.60"), "USD")
    assert lab.paid() == [60]
    assert lab.study.committed * 100 == lab.fake.spent_cents
    assert explanations(lab) == []


def test_the_database_refuses_a_second_row_for_a_debt(prolific):
    rows = [entries.new_payment(prolific.study, "work:1", Kind.WORK, Decimal(1)) for _ in range(2)]
    with pytest.raises(IntegrityError):
        entries.add(prolific.study.pk, rows)


@pytest.mark.parametrize("fault", KINDS_OF_FAULT)
def test_an_approval_is_confirmed_only_once_the_platform_has_confirmed_it(lab, fault):
    place = lab.finish()
    lab.fake.faults.plan(lab.fake.approves, *[fault] * ATTEMPTS)
    lab.sync()
    assert lab.payment(place).state == (State.OWED if fault == Fault.THROTTLE else State.UNKNOWN)
    assert lab.study.balances.get().unpaid == Decimal("0.60") and lab.study.recruitment.problem
    lab.sync()
    assert (lab.payment(place).state, lab.paid(), lab.study.recruitment.problem) == (
        State.CONFIRMED,
        [60],
        "",
    )


def test_a_refused_approval_is_listed_as_failed_and_tried_again_later(lab, monkeypatch):
    place = lab.finish()

    def refuse(*arguments):
        error = mturk_state.MTurkError if lab.study.recruiter == "mturk" else prolific_state.ProlificError
        raise error("The wallet is frozen.")

    with monkeypatch.context() as patch:
        patch.setattr(lab.fake, f"_{lab.fake.approves}", refuse)
        lab.sync()
    assert lab.payment(place).state == State.FAILED and "wallet is frozen" in lab.payment(place).note
    lab.settle()
    assert (lab.payment(place).state, lab.paid()) == (State.CONFIRMED, [60])


def test_an_outage_loses_nothing(lab):
    place = lab.arrive()
    lab.fake.faults.rate = 1
    lab.complete(place)
    lab.sync()
    assert lab.payment(place).state == State.OWED and lab.study.recruitment.problem
    lab.fake.faults.recover()
    lab.sync()
    assert lab.paid() == [60]


def test_work_approved_on_the_platforms_own_site_is_not_paid_again(lab):
    place = lab.finish()
    platform_of(lab.study).approve(place.external_id)
    lab.settle()
    assert (lab.payment(place).state, lab.paid()) == (State.CONFIRMED, [60])


def test_finished_work_waits_for_its_submission_and_is_listed_meanwhile(lab):
    place = lab.arrive()
    lab.sync()
    assert lab.payment(place).state == State.OWED
    unsubmitted = ["Work is on record here, but it has not been submitted on the platform."]
    expected = (unsubmitted, 0) if lab.study.recruiter == "prolific" else ([], 1)
    assert (explanations(lab), count_unlisted(lab.study)) == expected
    lab.complete(place)
    lab.sync()
    assert lab.paid() == [60]


def test_every_pair_of_records_has_an_outcome_that_neither_rejects_nor_overpays_by_itself():
    for status, worked, decision in product(SubmissionStatus, [True, False], ["", *Decision]):
        step = next_action(status, worked, decision)
        assert step != PayoutAction.REJECT or decision == Decision.REJECT
        assert step != PayoutAction.CANCEL or not worked
        if step in (PayoutAction.APPROVE, PayoutAction.SEND_AS_BONUS):
            assert decision == Decision.PAY or (worked and not decision)
        assert step != PayoutAction.SEND_AS_BONUS or status not in PAID_BY_APPROVAL
        assert (step == PayoutAction.CONFIRM) == (status == SubmissionStatus.APPROVED)


# Items answered of two, what the person then does on Prolific, and the ledger's state and the cents paid.
@pytest.mark.parametrize(
    ("items", "then", "state", "paid"),
    [
        (2, "submits without a code", State.CONFIRMED, [60]),
        (2, "returns", State.CONFIRMED, [60]),
        (1, "submits without a code", State.CONFIRMED, [60]),
        (1, "returns", State.CONFIRMED, [30]),
        (1, "times out", State.CONFIRMED, [60]),
        (0, "submits without a code", State.HELD, []),
        (0, "returns", None, []),
        (0, "times out", None, []),
    ],
)
def test_people_are_paid_by_our_record_of_their_work_however_they_leave(prolific, items, then, state, paid):
    place = prolific.arrive(items=items)
    if then == "submits without a code":
        prolific.fake.submit(place)
    else:
        prolific.fake.leave(place, timed_out=then == "times out")
    prolific.settle()
    assert prolific.study.payments.values_list("state", flat=True).first() == state
    assert prolific.paid() == paid
    held = 80 if state == State.HELD else 0
    assert prolific.study.committed * 100 == prolific.fake.spent_cents + held


@pytest.mark.parametrize("decision", Decision)
def test_someone_told_to_return_who_submits_anyway_waits_for_a_person(prolific, decision):
    place = prolific.arrive(items=0)
    assignments.release(prolific.assignment(place), "declined")
    assert "Please return the study on Prolific" in prolific.open(place).text
    prolific.fake.submit(place)
    prolific.settle()
    assert explanations(prolific) == ["Submitted on the platform, with no work on record here."]
    if decision == Decision.PAY:
        decisions.pay(prolific.payment(place), None)
    else:
        decisions.reject(prolific.payment(place), REASON, None)
    prolific.sync()
    assert prolific.payment(place).submission.status == {"pay": "approved", "reject": "rejected"}[decision]
    assert prolific.study.committed * 100 == prolific.fake.spent_cents


def test_a_returned_assignments_id_pays_the_second_person_for_their_own_work(mturk):
    first = mturk.arrive("A1", items=1)
    mturk.fake.leave(first)
    second = mturk.finish("A2")
    assert first.external_id == second.external_id and mturk.assignment(first) != mturk.assignment(second)
    mturk.settle()
    assert (mturk.paid("A1"), mturk.paid("A2")) == ([], [60])
    assert "left without submitting" in mturk.payment(first).note


@pytest.mark.parametrize("operation", ["create_qualification_type", "create_hit"])
@pytest.mark.parametrize("fault", [Fault.DROP_BEFORE, Fault.DROP_AFTER])
def test_a_worker_who_left_a_hit_collects_their_part_once_from_a_compensation_hit(mturk, operation, fault):
    place = mturk.arrive(items=1)
    mturk.fake.leave(place)
    lifecycle.close(mturk.study)
    mturk.fake.faults.plan(operation, *[fault] * ATTEMPTS)
    mturk.settle()
    assert mturk.payment(place).state == State.SENDING and 'id="completion"' not in mturk.open(place).text
    (make_up,) = [hit for hit in mturk.fake.hits.values() if not hit.url]
    assert not make_up.admits("A2", mturk.fake.holders)
    for _ in range(2):
        mturk.fake.do_hosted_hits()
        mturk.an_hour_passes()
        mturk.sync()
    assert (mturk.payment(place).state, mturk.paid()) == (State.CONFIRMED, [30])


@pytest.fixture
def under_review(lab):
    recruitment_of(lab.study).update(review_hours=2)
    place = lab.finish()
    lab.sync()
    return place


@on_prolific_alone
def test_a_review_delay_ends_in_approval(lab, under_review):
    assert lab.paid() == []
    lab.settle()
    assert lab.paid() == [60]


def test_a_rejection_needs_a_reason_reaches_the_platform_and_frees_its_money(lab, under_review, researcher):
    with pytest.raises(UserError, match="Give a reason"):
        decisions.reject(lab.payment(under_review), "Bad.", researcher)
    decisions.reject(lab.payment(under_review), REASON, researcher)
    lab.settle()
    payment = lab.payment(under_review)
    assert (payment.state, payment.submission.status, payment.decided_by) == (
        "rejected",
        "rejected",
        researcher,
    )
    assert (lab.paid(), lab.study.committed) == ([], 0)


def test_a_rejection_is_reversed_on_mturk_and_sent_to_prolifics_site(lab, under_review):
    decisions.reject(lab.payment(under_review), REASON, None)
    lab.sync()
    decisions.pay(lab.payment(under_review), None)
    lab.sync()
    if lab.study.recruiter == "prolific":
        assert "Approve the submission on Prolific's site" in lab.payment(under_review).note
        lab.fake.submissions[under_review.external_id].status = "APPROVED"
        lab.sync()
    else:
        assert lab.paid() == [60]
    assert lab.payment(under_review).state == State.CONFIRMED


def test_a_rejection_made_on_the_platform_is_shown_and_not_overturned(lab, under_review):
    platform_of(lab.study).reject(under_review.external_id, REASON)
    lab.settle()
    assert (lab.payment(under_review).state, lab.paid()) == (State.HELD, [])
    assert explanations(lab) == ["Work is on record here, but it was rejected on the platform."]


@on_prolific_alone
def test_a_decision_made_on_a_stale_page_cannot_undo_a_payment(lab, under_review):
    stale = lab.payment(under_review)
    lab.settle()
    with pytest.raises(UserError, match="moved on"):
        decisions.reject(stale, REASON, None)


@on_prolific_alone
def test_submitted_work_cannot_be_paid_by_hand_since_the_platform_would_pay_it_too(lab, under_review):
    with pytest.raises(UserError):
        decisions.mark_paid(lab.payment(under_review), None)


def test_a_hit_that_could_still_be_submitted_cannot_be_paid_by_hand(mturk):
    place = mturk.arrive()
    mturk.sync()
    assert not decisions.may_mark_paid(mturk.payment(place))
    mturk.fake.leave(place)
    mturk.settle()
    assert not decisions.may_mark_paid(mturk.payment(place))
    for hit in mturk.fake.hits.values():
        hit.expires_at = 0
    mturk.settle()
    decisions.mark_paid(mturk.payment(place), None)
    assert mturk.payment(place).state == State.CONFIRMED


def test_submissions_that_always_fail_do_not_hold_up_the_rest(prolific, monkeypatch):
    cursed = [prolific.finish(f"B{number}").external_id for number in range(FAILURES_PER_RUN)]
    prolific.finish("A1")
    move, fault = prolific.fake._move_submission, prolific.fake.failure(throttled=False)
    monkeypatch.setattr(
        prolific.fake, "_move_submission", lambda body, key: fault if key in cursed else move(body, key)
    )
    prolific.sync(times=2)
    assert prolific.paid("A1") == [60]


def test_work_whose_bonus_was_lost_is_not_sent_again_once_it_has_been_submitted(prolific):
    place = prolific.arrive()
    prolific.fake.leave(place)
    prolific.fake.faults.plan("pay_bonuses", Fault.DROP_BEFORE)
    prolific.settle()
    prolific.fake.submissions[place.external_id].status = "AWAITING REVIEW"
    platform_of(prolific.study).approve(place.external_id)
    decisions.send_again(prolific.payment(place), None)
    prolific.settle()
    assert (prolific.payment(place).state, prolific.paid()) == (State.CONFIRMED, [60])
    assert explanations(prolific) == []


def test_a_rejection_that_is_undone_during_a_pass_is_not_sent(prolific, monkeypatch):
    recruitment_of(prolific.study).update(review_hours=2)
    first, second = prolific.approved("A1"), prolific.approved("A2")
    for payment in (first, second):
        decisions.reject(payment, REASON, None)
    reject = Prolific.reject

    def reject_while_the_other_is_undone(platform, external_id, reason):
        decisions.pay(second, None)
        return reject(platform, external_id, reason)

    monkeypatch.setattr(Prolific, "reject", reject_while_the_other_is_undone)
    prolific.sync(times=2)
    assert (prolific.paid("A1"), prolific.paid("A2")) == ([], [60])
