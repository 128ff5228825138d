from decimal import Decimal

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from collection.payments import urls
from collection.payments.models import State
from collection.payments.platforms import recruitment_of
from collection.simulation.connecting import disconnect
from collection.simulation.fakes.server import FAKE_KEY
from tests.collection.payments.conftest import REASON
from turnloom_core.accounts.models import AuditEntry, Role

READING = ["recruiting", "ledger", "entries", "differences", "top_up", "export"]


def address(lab, name, *arguments):
    return reverse(f"payments:{name}", args=[lab.study.pk, *arguments])


def text_of(response):
    return b"".join(response.streaming_content).decode() if response.streaming else response.text


def test_every_route_is_closed_to_everyone_but_the_studys_researchers(
    prolific, client, client_for, make_user
):
    payment = prolific.approved()
    outsiders = {
        302: client,
        403: client_for(make_user(Role.ANNOTATOR)),
        404: client_for(make_user(Role.RESEARCHER)),
    }
    for route in urls.one_study:
        path = address(prolific, route.name, *[payment.pk] * len(route.pattern.converters))
        for status, outsider in outsiders.items():
            assert (outsider.get(path).status_code, outsider.post(path).status_code) == (status, status), path


def test_a_payment_is_reached_only_through_its_own_study(prolific_lab, pages):
    payment, other = prolific_lab().publish().approved(), prolific_lab()
    assert pages.get(address(other, "payment", payment.pk)).status_code == 404


def test_no_page_export_log_or_row_holds_the_token(prolific, pages, monkeypatch, caplog):
    prolific.approved()
    recruitment_of(prolific.study).update(connection_override=None)
    monkeypatch.setenv("TURNLOOM_PROLIFIC_URL", prolific.fake.url)
    monkeypatch.setattr("collection.recruiters.connections.ATTEMPTS", 1)
    seen = ""
    for token in (FAKE_KEY, f"{FAKE_KEY}-revoked"):
        monkeypatch.setenv("TURNLOOM_PROLIFIC_TOKEN", token)
        prolific.sync()
        seen += pages.post(address(prolific, "check_account"), follow=True).text
        seen += "".join(text_of(pages.get(address(prolific, name))) for name in READING)
    assert "did not accept the token" in seen
    assert FAKE_KEY not in seen + caplog.text + str(list(AuditEntry.objects.values()))


def test_query_counts_do_not_grow_with_the_ledger(prolific, pages):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for name in READING:
                text_of(pages.get(address(prolific, name), {"total": "1"}))
            prolific.sync()
        return len(captured)

    counts = []
    for people in (["A1"], ["A2", "A3", "A4", "A5", "A6"]):
        for person in people:
            prolific.approved(person)
        prolific.sync()
        counts.append(queries())
    assert counts[1] <= counts[0]


def test_a_bad_amount_is_explained_and_moves_no_money(prolific, pages):
    work = prolific.approved()
    for amount in ["", "0", "-1", "0.001", "1,50", "NaN", "1e30", "9" * 5000, "\0"]:
        for path, form in [
            (work.get_absolute_url(), {"action": "bonus", "amount": amount, "message": "Ta", "nonce": "1"}),
            (address(prolific, "top_up"), {"total": amount}),
            (address(prolific, "publish"), {"amount": amount}),
        ]:
            page = pages.post(path, form, follow=True).text
            assert "notice error" in page or "errorlist" in page, (path, amount)
    assert prolific.study.payments.count() == 1


def test_sending_a_decision_twice_shows_no_error_and_pays_once(prolific, pages):
    recruitment_of(prolific.study).update(review_hours=24)
    path = prolific.approved().get_absolute_url()
    for _ in range(3):
        assert "notice error" not in pages.post(path, {"action": "pay"}, follow=True).text
        prolific.sync()
    assert prolific.paid() == [60]


def test_a_reason_that_is_too_short_is_kept_for_another_try(prolific, pages):
    recruitment_of(prolific.study).update(review_hours=24)
    payment = prolific.approved()
    page = pages.post(
        payment.get_absolute_url(), {"action": "reject", "reason": "x<y is not a sentence"}
    ).text
    assert "Give a reason of 100" in page and "x&lt;y is not a sentence" in page
    pages.post(payment.get_absolute_url(), {"action": "reject", "reason": REASON})
    assert prolific.study.payments.get().state == State.REJECTED
    assert AuditEntry.objects.filter(action="payment.reject").count() == 1


def test_a_top_up_shows_its_cost_before_it_is_paid(prolific, pages):
    prolific.approved()
    assert "<strong>0.54 USD</strong>" in pages.get(address(prolific, "top_up"), {"total": "1"}).text
    assert prolific.study.payments.count() == 1
    pages.post(address(prolific, "top_up"), {"total": "1"})
    assert prolific.study.payments.get(kind="top-up").amount == Decimal("0.40")


def test_a_published_listing_cannot_be_edited(prolific, pages):
    form = {"title": "Another", "description": "Another", "review_hours": 0}
    assert "can no longer change" in pages.post(address(prolific, "recruiting"), form, follow=True).text


def test_mturks_page_says_that_it_is_closed_and_takes_qualifications_as_typed(mturk_lab, pages):
    lab = mturk_lab()
    assert "Amazon closed Mechanical Turk" in pages.get(address(lab, "recruiting")).text
    form = {
        "title": "Talk",
        "description": "Write.",
        "review_hours": 0,
        "approved_hits": 0,
        "approval_rate": 0,
    }
    pages.post(address(lab, "recruiting"), {**form, "countries": " us,ca; uk "})
    lab.study.refresh_from_db()
    (hit,) = lab.publish().fake.hits.values()
    assert hit.fields["QualificationRequirements"][1]["LocaleValues"] == [
        {"Country": code} for code in ("US", "CA", "GB")
    ]


def test_a_finished_rehearsal_has_no_platform_to_call(prolific, pages):
    disconnect(prolific.study)
    assert "is offline" in pages.post(address(prolific, "check_account"), follow=True).text
