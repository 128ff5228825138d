"""The sum on the button is the sum that moves, a slip can be undone, and the records say who got what."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import timezone

from collection.payments.actions import bonuses, decisions, publishing, top_ups
from collection.payments.ledger import debts, sheets, spending
from collection.payments.ledger.earnings import earned_by, earned_in
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.models import Kind, State
from collection.payments.platforms import recruitment_of
from collection.simulation.fakes.faults import Fault
from collection.studies import lifecycle
from collection.workflow import arrivals, assignments
from tests.collection.payments.conftest import (
    REASON,
    SETTINGS,
    SITE,
    answer_items,
    assert_totals_are_right,
    button,
    press,
)
from tests.collection.payments.test_links import download, open_study, take_part
from turnloom_core.accounts.models import AuditEntry


def url(name, study, *arguments):
    return reverse(f"payments:{name}", args=[study.pk, *arguments])


@pytest.fixture
def panel(researcher):
    study = open_study(researcher, "panel")
    yield study
    assert_totals_are_right(study)


@pytest.fixture
def work(panel, client):
    take_part(client, panel, "A1")
    debts.record_work(panel)
    return panel.payments.get()


def test_a_top_up_that_has_grown_is_shown_again_before_it_is_paid(prolific, pages):
    prolific.approved("A1"), prolific.approved("A2")
    page = url("top_up", prolific.study) + "?total=0.90"
    form = button(pages, page, "Pay the top-up of 0.80 USD")
    for person in ("A3", "A4", "A5"):
        prolific.approved(person)
    text = press(pages, form)
    assert "cost changed from “0.80” to “2.00”" in text and "Pay the top-up of 2.00 USD" in text
    assert not prolific.study.payments.filter(kind=Kind.TOP_UP).exists()
    before = prolific.fake.spent_cents
    press(pages, button(pages, page, "Pay the top-up of 2.00 USD"))
    prolific.settle()
    assert prolific.fake.spent_cents - before == 200


def test_a_sheet_is_made_only_of_the_sum_on_its_button(panel, work, client, pages):
    form = button(pages, url("sheets", panel), "Make a sheet of 0.60 USD")
    take_part(client, panel, "A2")
    assert "total changed from “0.60” to “1.20”" in press(pages, form) and not panel.sheets.exists()
    press(pages, button(pages, url("sheets", panel), "Make a sheet of 1.20 USD"))
    assert panel.sheets.get().total == Decimal("1.20")


def test_held_debts_are_released_only_as_shown(panel, work, client, pages):
    take_part(client, panel, "A2")
    debts.after_restore()
    form = button(pages, url("sheets", panel), "The rest, 1.20 USD")
    decisions.mark_paid(panel.payments.get(person="A1"), None)
    assert "amount held changed" in press(pages, form) and LedgerTotals(panel).unsent == 0


def test_the_button_for_part_work_names_the_whole_reward_that_an_approval_pays(prolific, pages):
    recruitment_of(prolific.study).update(review_hours=24)
    place = prolific.arrive(items=1)
    prolific.fake.leave(place)
    prolific.sync()
    page = prolific.payment(place).get_absolute_url()
    old = button(pages, page, "Pay 0.30 USD")
    prolific.fake.undo_return(place.external_id)
    prolific.sync()
    assert "amount changed from “0.30” to “0.60”" in press(pages, old)
    press(pages, button(pages, page, "Pay 0.60 USD"))
    prolific.sync()
    assert prolific.paid() == [60]


def test_an_old_pay_button_does_not_undo_a_rejection_made_since(prolific, pages):
    recruitment_of(prolific.study).update(review_hours=24)
    payment = prolific.approved()
    old = button(pages, payment.get_absolute_url(), "Pay 0.60 USD")
    decisions.reject(payment, REASON, None)
    assert "state changed from “owed” to “rejected”" in press(pages, old)
    prolific.sync()
    assert prolific.paid() == []


def test_publishing_keeps_a_mistyped_amount_and_refuses_a_reward_that_was_not_shown(prolific_lab, pages):
    study = prolific_lab().study
    publishing.save_draft(study, SITE + study.join_path)
    form = button(pages, url("recruiting", study), "Publish on Prolific")
    text = press(pages, form, amount="99")
    assert 'value="99"' in text and 'aria-invalid="true"' in text and "exactly: 100.00" in text
    lifecycle.update_study(study, reward=Decimal(2))
    assert "reward changed from “0.60” to “2.00”" in press(pages, form, amount="100")
    study.refresh_from_db()
    assert study.state == "draft"


def test_old_recruiting_settings_do_not_undo_newer_ones(panel, pages):
    form = button(pages, url("recruiting", panel), "Save")
    recruitment_of(panel).update(code="NEWER")
    text = press(pages, form, id_parameter="pid")
    assert "out of date" in text and 'value="NEWER"' in text and 'value="pid"' in text


def test_a_refused_bonus_keeps_its_amount_and_message(work, pages):
    form = button(pages, work.get_absolute_url(), "Add the bonus")
    response = form.submit(pages, amount="500", message="For x<y")
    assert "would pass the budget" in response.context["bonus"].errors["amount"][0]
    assert 'value="500"' in response.text and 'value="For x&lt;y"' in response.text
    assert '<details class="decision" open>' in response.text
    for _ in range(2):
        form.submit(pages, amount="5", message="For x<y")
    assert work.study.payments.get(kind=Kind.BONUS).amount == 5


@pytest.fixture
def unfinished(researcher):
    """Two items of five are answered, and the third is held."""
    study = lifecycle.create_study(researcher, **SETTINGS | {"items_per_assignment": 5})
    lifecycle.launch(study)
    answer_items(assignment := arrivals.begin(study.pk), 2)
    yield assignment
    assert_totals_are_right(study)


def lapse(study):
    study.assignments.update(expires_at=timezone.now() - timedelta(seconds=1))
    assignments.sweep(study.pk)


@pytest.mark.parametrize("lapsed", [True, False])
def test_work_left_unfinished_is_pending_until_closing_settles_it(unfinished, pages, lapsed):
    study = unfinished.study
    if lapsed:
        lapse(study)
    assert "<dt>Pending</dt><dd>0.24<" in pages.get(url("ledger", study)).text
    lifecycle.close(study)
    text = pages.get(url("ledger", study)).text
    assert "<dt>Owed</dt><dd>0.24<" in text and "Pending" not in text
    assert sheets.make_sheet(study, None).total == Decimal("0.24")
    lapse(study)
    debts.record_work(study)
    assert study.payments.count() == 1


def test_an_item_finished_after_closing_goes_on_the_next_sheet_and_the_budget_counts_it_once(unfinished):
    study, person = unfinished.study, unfinished.participant
    lifecycle.close(study)
    sheets.make_sheet(study, None)
    bonuses.give_bonus(study.payments.get(), Decimal("0.01"), "Thank you", "1", None)
    study.refresh_from_db()
    assert (study.committed, spending.remaining_budget(study)) == (Decimal("0.61"), Decimal("99.39"))
    assert earned_by(study, [person]) == {person.pk: Decimal("0.25")}
    answer_items(unfinished, 1)
    assert earned_in(unfinished) == Decimal("0.36")
    assert sheets.make_sheet(study, None).total == Decimal("0.13")
    study.refresh_from_db()
    assert earned_by(study, [person])[person.pk] == study.committed == Decimal("0.37")


def test_i_have_paid_can_be_undone_and_the_debts_stay_on_their_sheet(panel, work, pages):
    sheets.make_sheet(panel, None)
    page = url("sheets", panel)
    other_tab = button(pages, page, "I have paid")
    assert "now marked as paid" in press(pages, button(pages, page, "I have paid"))
    assert "already marked as paid" in press(pages, other_tab)
    assert "now marked as not paid" in press(pages, button(pages, page, "Undo"))
    totals = LedgerTotals(panel)
    assert (totals.paid, totals.unpaid, totals.unsent) == (0, Decimal("0.60"), 0)
    assert panel.sheets.get().paid_at is None and AuditEntry.objects.filter(action="sheet.undo_paid").exists()


def test_it_has_already_been_paid_can_be_undone(panel, work, pages):
    press(pages, button(pages, work.get_absolute_url(), "It has already been paid"))
    assert LedgerTotals(panel).paid == Decimal("0.60")
    press(pages, button(pages, work.get_absolute_url(), "Undo: 0.60 USD is still owed"))
    assert sheets.make_sheet(panel, None).total == Decimal("0.60")


@pytest.mark.parametrize(("fault", "state"), [(Fault.DROP_BEFORE, "confirmed"), (Fault.DROP_AFTER, "held")])
def test_undoing_it_for_a_bonus_in_doubt_pays_once_whether_or_not_it_had_arrived(prolific, fault, state):
    approval = prolific.approved()
    bonuses.give_bonus(approval, Decimal("0.25"), "Thank you", "1", None)
    prolific.fake.faults.plan("pay_bonuses", fault)
    prolific.sync()
    rows = prolific.study.payments.filter(kind=Kind.BONUS)
    assert decisions.mark_paid(rows.get(), None) and decisions.undo_paid(rows.get(), None)
    prolific.settle()
    assert (rows.get().state, prolific.paid()) == (state, [60, 25])
    assert not decisions.may_undo_paid(approval)


def test_earned_counts_rejections_bonuses_and_top_ups_on_every_page(panel, work, client, pages):
    take_part(client, panel, "A2")
    debts.record_work(panel)
    bonuses.give_bonus(work, Decimal("0.17"), "Thank you", "1", None)
    top_ups.top_up(panel, Decimal(1), None)
    decisions.reject(panel.payments.get(person="A2", kind=Kind.WORK), "Not on the panel's list.", None)
    first, second = panel.participants.order_by("pk")
    assert earned_by(panel, [first, second]) == {first.pk: Decimal("1.17"), second.pk: 0}
    for page in (
        reverse("collection:participants", args=[panel.pk]),
        reverse("collection:participant", args=[panel.pk, first.pk]),
        first.get_absolute_url(),
    ):
        assert ">1.17" in pages.get(page).text, page
    assert "<dd>0.60" not in client.get(second.assignments.get().get_absolute_url()).text


def test_the_audit_trail_and_the_ledger_file_say_who_got_a_bonus_how_much_and_why(work, pages, researcher):
    form = button(pages, work.get_absolute_url(), "Add the bonus")
    assert "A bonus of 0.25 USD for A1" in press(pages, form, amount="0.25", message="Careful work")
    entry = AuditEntry.objects.get(action="payment.bonus")
    assert [entry.detail[key] for key in ("person", "amount", "reason")] == ["A1", "0.25", "Careful work"]
    names, _, values = download(pages, "payments:export", work.study_id)
    row = dict(zip(names, values, strict=True))
    assert (row["person"], row["amount"], row["message"]) == ("A1", "0.25", "Careful work")
    assert row["decided_by"] == researcher.email == entry.actor.email


@pytest.mark.parametrize("recruiter", ["link", "panel"])
def test_a_top_up_by_sheet_goes_by_the_work_done_and_reaches_nobody_twice(researcher, pages, recruiter):
    study = open_study(researcher, recruiter)
    answer_items(arrivals.begin(study.pk, platform_id="whole"))
    answer_items(part := arrivals.begin(study.pk, platform_id="half"), 1)
    assignments.release(part)
    sheets.mark_sheet_paid(sheets.make_sheet(study, None), None)
    assert url("top_up", study) in pages.get(url("ledger", study)).text
    page = url("top_up", study) + "?total=1"
    tabs = [button(pages, page, "Pay the top-up of 0.60 USD") for _ in range(2)]
    assert "added to the ledger: 2" in press(pages, tabs[0]) and "out of date" in press(pages, tabs[1])
    sheets.make_sheet(study, None)
    rows = download(pages, "payments:sheet", study.pk, 2)[1:]
    assert [row[:2] for row in rows] == [["half", "0.20"], ["whole", "0.40"]]
    assert set(study.payments.filter(kind=Kind.TOP_UP).values_list("state", flat=True)) == {State.SENDING}


@pytest.mark.parametrize(
    ("person", "uploaded"),
    [
        *(
            (each, each)
            for each in ("+447700900123", "+44 (0)20 7946-0000", "@name", "-x_1", "+a@example.org")
        ),
        *((each, f"'{each}") for each in ("=2+2", "@SUM(1)", "+A1|B1!C1")),
    ],
)
def test_a_sheet_for_upload_keeps_ids_exact_and_no_file_holds_a_formula(
    panel, client, pages, person, uploaded
):
    take_part(client, panel, person)
    sheets.make_sheet(panel, None)
    assert download(pages, "payments:sheet", panel.pk, 1)[1][0] == uploaded
    assert f"\n'{person},".encode() in b"".join(pages.get(url("sheet", panel, 1), {"for": "spreadsheet"}))
