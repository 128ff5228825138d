"""Panels, classes and mailing lists: an id in the link, a code or a redirect, and payment sheets."""

import csv
import io
from decimal import Decimal
from urllib.parse import urlencode

import pytest
from django.urls import reverse

from collection.payments.actions import bonuses, decisions
from collection.payments.ledger import debts, sheets
from collection.payments.ledger.totals import LedgerTotals
from collection.payments.models import State
from collection.payments.platforms import recruitment_of
from collection.simulation.platform_driver import find_completion
from collection.studies import lifecycle
from collection.workflow import arrivals, assignments
from tests.collection.payments.conftest import SETTINGS, answer_items
from turnloom_core.foundation.errors import UserError

SONA = "https://uni.example.org/webstudy_credit.aspx?experiment_id=7&credit_token=t&survey_code="


def open_study(owner, recruiter):
    study = lifecycle.create_study(owner, **SETTINGS, recruiter=recruiter)
    lifecycle.launch(study)
    return study


@pytest.fixture
def panel(researcher):
    return open_study(researcher, "panel")


def take_part(client, study, person, parameter="participantId"):
    address = f"{study.join_path}?{urlencode({parameter: person})}"
    client.get(address)
    answer_items(study.assignments.get(participant__platform_id=person.strip()))
    return client.get(address, follow=True).text


def download(pages, name, *arguments):
    text = b"".join(pages.get(reverse(name, args=arguments)).streaming_content).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text)))


def test_a_panel_works_with_no_settings_and_gives_a_code(panel, client):
    assert f'value="{recruitment_of(panel).code}"' in take_part(client, panel, "ABC123")


@pytest.mark.parametrize("placeholder", ["{id}", "XXXX"])
def test_a_redirect_carries_the_persons_id_as_text(panel, client, pages, placeholder):
    settings = {"id_parameter": "id", "code": "", "redirect_url": f" {SONA}{placeholder} "}
    pages.post(reverse("payments:recruiting", args=[panel.pk]), settings)
    page = take_part(client, panel, " a&b=<é> ", parameter="id")
    assert find_completion(page)[0] == SONA + "a%26b%3D%3C%C3%A9%3E"
    assert "completion-code" not in page


@pytest.mark.parametrize(
    "bad", [{"redirect_url": "javascript:alert(1)"}, {"id_parameter": "?id="}, {"code": "a\0"}]
)
def test_bad_settings_are_explained_and_not_saved(panel, pages, bad):
    response = pages.post(reverse("payments:recruiting", args=[panel.pk]), {"id_parameter": "id", **bad})
    assert list(response.context["form"].errors) == list(bad)
    assert recruitment_of(panel).options == {}


@pytest.mark.parametrize("person", ["", " ", "%SURVEY_CODE%", "{{participantId}}", "[id]", "x" * 101, "a\nb"])
def test_a_missing_or_unfilled_id_lets_nobody_in(panel, client, person):
    response = client.get(panel.join_path, {"participantId": person})
    assert response.status_code == 422 and "participant id" in response.text
    assert not panel.participants.exists()


def test_a_plain_link_shows_a_code_only_if_the_researcher_sets_one(researcher, client):
    study = open_study(researcher, "link")
    assignment = arrivals.begin(study.pk)
    answer_items(assignment)
    assert "completion-code" not in client.get(assignment.get_absolute_url()).text
    recruitment_of(study).update(code="CLASS-7")
    assert 'value="CLASS-7"' in client.get(assignment.get_absolute_url()).text


def test_no_debt_is_on_two_sheets(panel, client, pages):
    for person in ("A1", "=2+2"):
        take_part(client, panel, person)
    first = sheets.make_sheet(panel, None)
    with pytest.raises(UserError, match="Nothing is owed"):
        sheets.make_sheet(panel, None)
    take_part(client, panel, "A3")
    pages.post(reverse("payments:sheets", args=[panel.pk]))
    pages.post(reverse("payments:sheet", args=[panel.pk, first.number]))
    assert download(pages, "payments:sheet", panel.pk, 1)[1:] == [
        ["'=2+2", "0.60", "USD", "1"],
        ["A1", "0.60", "USD", "1"],
    ]
    assert download(pages, "payments:sheet", panel.pk, 2)[1:] == [["A3", "0.60", "USD", "1"]]
    totals = LedgerTotals(panel)
    assert (totals.paid, totals.unpaid) == (Decimal("1.20"), Decimal("0.60"))


def test_a_sheet_adds_up_each_persons_parts_and_bonuses_exactly(researcher, pages):
    study = open_study(researcher, "link")
    whole = arrivals.begin(study.pk)
    answer_items(whole)
    part = arrivals.begin(study.pk, whole.participant)
    answer_items(part, 1)
    assignments.release(part)
    debts.record_work(study)
    bonuses.give_bonus(whole.payments.get(), Decimal("0.10"), "Thanks", "1", None)
    sheets.make_sheet(study, None)
    assert download(pages, "payments:sheet", study.pk, 1)[1:] == [
        [whole.participant.pseudonym, "1.00", "USD", "3"]
    ]
    assert [row[4] for row in download(pages, "payments:export", study.pk)] == [
        "amount",
        "0.60",
        "0.30",
        "0.10",
    ]


def test_debts_from_a_restored_backup_stay_off_sheets_until_a_person_has_looked(panel, client, pages):
    take_part(client, panel, "A1")
    debts.record_work(panel)
    take_part(client, panel, "A2")
    debts.after_restore()
    panel.refresh_from_db()
    take_part(client, panel, "A3")
    assert [each.person for each in sheets.make_sheet(panel, None).payments.all()] == ["A3"]
    decisions.mark_paid(panel.payments.get(person="A1"), None)
    pages.post(reverse("payments:release_held", args=[panel.pk]))
    assert panel.payments.get(state=State.OWED).person == "A2"


def test_an_unpaid_sheet_from_a_restored_backup_says_that_it_may_have_been_paid(panel, client, pages):
    take_part(client, panel, "A1")
    address = reverse("payments:sheets", args=[panel.pk])
    assert "restored backup" not in pages.post(address, follow=True).text
    debts.after_restore()
    assert "Check that you have not paid it since" in pages.get(address).text
