from decimal import Decimal

import pytest

from collection.recruiters.base import AlreadyRead, Bonus, SubmissionStatus
from collection.recruiters.connections import mturk_connection
from collection.recruiters.errors import RequestRefused
from collection.recruiters.mturk.recruiter import MTurk
from collection.simulation.fakes.faults import QUICK
from tests.collection.recruiters.conftest import LISTING, client_of, published, query_of, submitted
from turnloom_core.foundation.errors import UserError

QUERY = {"assignmentId": "3A", "hitId": "3H", "workerId": "A1"}


def test_hits_stay_under_the_size_at_which_the_fee_doubles(mturk):
    published(mturk, places=20)
    assert [hit.fields["MaxAssignments"] for hit in mturk.hits.values()] == [9, 9, 2]
    assert {hit.fee for hit in mturk.hits.values()} == {12}


def test_more_hits_than_fit_on_a_page_are_all_counted(mturk):
    assert published(mturk, places=101 * 9).snapshot(AlreadyRead()).vacant == 101 * 9


def test_a_hit_whose_assignments_are_all_known_to_be_decided_is_not_listed_again(mturk):
    platform = published(mturk)
    platform.approve(submitted(mturk, platform).external_id)
    assert (
        platform.snapshot(AlreadyRead(count_decided=lambda: dict.fromkeys(mturk.hits, 1))).submissions == []
    )
    submitted(mturk, platform, "A2")
    assert (
        len(platform.snapshot(AlreadyRead(count_decided=lambda: dict.fromkeys(mturk.hits, 1))).submissions)
        == 2
    )


def test_emoji_and_markup_do_not_break_a_hit(mturk):
    url = "https://lab.example.org/🙂/a&b<c/"
    published(mturk, url=url, title="Talk 🙂 & x<y" * 30, description="é\x07🙂")
    (hit,) = mturk.hits.values()
    assert hit.url == url
    assert hit.fields["Title"].startswith("Talk \ufffd & x<y") and hit.fields["Description"].startswith("é")


def test_qualifications_are_required_and_an_excluded_worker_gets_no_more_hits(mturk):
    platform = published(mturk)
    required = next(iter(mturk.hits.values())).fields["QualificationRequirements"]
    assert [
        (each["Comparator"], each.get("LocaleValues") or each.get("IntegerValues")) for each in required
    ] == [
        ("DoesNotExist", None),
        ("In", [{"Country": "US"}]),
        ("GreaterThanOrEqualTo", [95]),
    ]
    platform.exclude("A1")
    assert mturk.take_place("A1") is None and mturk.take_place("A2")


@pytest.mark.parametrize("fault", QUICK)
def test_a_lost_reply_does_not_make_a_second_qualification(mturk, fault):
    mturk.faults.plan("create_qualification_type", fault)
    assert [client_of(mturk).draft(1)] == list(mturk.holders)


def test_a_rejection_is_reversed_only_on_purpose(mturk):
    platform = published(mturk)
    place = submitted(mturk, platform)
    platform.reject(place.external_id, "No answer\x00 was given 🙂")
    with pytest.raises(RequestRefused):
        platform.approve(place.external_id)
    assert platform.approve(place.external_id, SubmissionStatus.REJECTED) == SubmissionStatus.APPROVED
    assert len(mturk.receipts) == 1


def test_a_repeated_bonus_token_pays_nothing(mturk):
    platform = published(mturk)
    place = submitted(mturk, platform)
    pay = platform.prepare_bonus(Bonus("token", place.external_id, place.person, Decimal(1), "Thanks"))
    pay()
    with pytest.raises(RequestRefused):
        pay()
    assert platform.bonuses(place.external_id) == [1]


def test_a_preview_names_nobody(mturk):
    arrival = client_of(mturk).claimed_arrival({"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"})
    assert arrival.preview and not arrival.person


@pytest.mark.parametrize("site", ["https://www.mturk.com", "https://workersandbox.mturk.com/"])
def test_the_hand_back_goes_to_the_site_that_sent_the_worker(site):
    platform = MTurk(LISTING, mturk_connection())
    completion = platform.completion(platform.claimed_arrival({**QUERY, "turkSubmitTo": site}))
    assert completion.url == site.rstrip("/") + "/mturk/externalSubmit"


@pytest.mark.parametrize(
    "site", ["", "http://www.mturk.com", "https://www.mturk.com.example.org", "https://example.org"]
)
def test_the_hand_back_goes_to_no_other_site(site):
    with pytest.raises(UserError):
        MTurk(LISTING, mturk_connection()).claimed_arrival({**QUERY, "turkSubmitTo": site})


def test_the_machines_own_aws_settings_are_not_consulted(mturk, monkeypatch, tmp_path):
    (tmp_path / "broken").write_text("this is not a configuration file")
    monkeypatch.setenv("AWS_PROFILE", "missing")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "broken"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "broken"))
    platform = published(mturk)
    platform.verify(platform.claimed_arrival(query_of(mturk.take_place("A1"))))
    assert platform.snapshot(AlreadyRead()).working == 1
