"""The pages that participants use, with no cookie and no script."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from collection.models import Assignment, Item, Turn
from collection.payments.platforms import recruiter_of
from collection.studies import lifecycle, openers
from collection.workflow import people
from collection.workflow.arrivals import NotAdmitted
from tests.collection.crowd import Visitor, Worker, draft_study, fill, fresh, open_study, sentence

pytestmark = pytest.mark.django_db


def test_a_newcomer_consents_works_through_an_assignment_and_can_reopen_its_last_page():
    study = open_study(items_per_assignment=2, reward=Decimal("0.50"))
    visitor = Visitor(study.join_path).post()
    assert visitor.heading == "Before you begin" and not Item.objects.exists()
    visitor.post(action="consent")
    assert "Item 1 of 2" in visitor.page
    assert "Item 2 of 2" in visitor.post(text="Is it raining?").get().page
    finish = visitor.post(text="Who is there?").page
    participant = study.participants.get()
    assert "0.50 USD" in finish and participant.get_absolute_url() in finish
    assert visitor.get().page == finish
    assert (participant.consent_version, participant.consented_at is None) == (1, False)


@pytest.mark.parametrize(
    ("reward", "invited", "told"), [(1, False, True), (1, True, False), (0, False, False)]
)
def test_someone_whom_the_researcher_cannot_name_is_told_how_to_be_paid(reward, invited, told):
    study = open_study(items_per_assignment=1, reward=Decimal(reward))
    assignment = Worker(study, people.invite(study, ["one"], None)[0] if invited else None).finish()
    for page in (assignment, assignment.participant):
        assert ("To be paid, give the name" in Client().get(page.get_absolute_url()).text) == told


def test_work_cannot_begin_without_consent():
    visitor = Visitor(open_study(reward=Decimal(1)).join_path).post()
    assert visitor.post(text="Sneaking in?", item="1").heading == "Before you begin"
    assert visitor.post(action="decline").heading == "You did not agree to take part"
    assert visitor.post(action="consent", version="1").heading == "You did not agree to take part"
    assert (Item.objects.count(), Assignment.objects.get().cost) == (0, 0)


def test_a_new_consent_text_is_a_new_version_that_people_must_see():
    study = open_study(target=5, items_per_assignment=1)
    earlier, reading = Visitor.at_work(study).post(text=sentence()), Visitor(study.join_path).post()
    lifecycle.update_study(study, consent_text=study.consent_text.replace("\n", "\r\n"))
    assert study.consent_version == 1
    lifecycle.update_study(study, consent_text="New terms.")
    assert "read it again" in reading.post(action="consent").page and "New terms." in reading.page
    first = study.participants.order_by("pk").first()
    earlier.post(first.get_absolute_url()).post(action="consent")
    assert list(first.assignments.order_by("pk").values_list("consent_version", flat=True)) == [1, 2]
    assert "research on word prediction" in study.consent_versions.get(number=1).text


def test_a_reload_shows_the_same_item_and_a_second_submit_changes_nothing():
    visitor = Visitor.at_work(open_study(target=5))
    first_page, item = visitor.page, Item.objects.get()
    assert visitor.get().page == first_page
    visitor.post(text="The first answer?")
    assert "first answer stands" not in visitor.page
    visitor.post(item=item.pk, text="The second answer?")
    assert "Item 2 of 5" in visitor.page and "first answer stands" in visitor.page
    assert [turn.text for turn in Turn.objects.all()] == ["The first answer?"]


def test_a_refusal_and_a_request_for_time_keep_what_was_typed():
    study = open_study(target=1, items_per_assignment=1)
    Worker(study).answer("Any news?")
    visitor = Visitor.at_work(study).post(text="Not <yet>")
    assert visitor.response.status_code == 422
    assert (
        "whether the last turn makes sense" in visitor.page and "Not &lt;yet&gt;</textarea>" in visitor.page
    )
    visitor.post(action="extend", plausible="no", reason="Rude", instead="Heard anything?")
    assert "You have more time" in visitor.page and "Heard anything?</textarea>" in visitor.page


@pytest.mark.parametrize(
    "text",
    [
        'Is x<y, or <script>alert(1)</script> & "so"?',
        "Party 🎉👨‍👩‍👧 tonight?",
        "هل أنت بخير؟",
        "=SUM(A1) {{ 7|add:7 }} %s '; --",
    ],
)
def test_any_text_reaches_the_next_person_as_text(text):
    study = open_study(target=1)
    Visitor.at_work(study).post(text=text)
    reader = Visitor.at_work(study)
    assert reader.turns == [text] and "<script>alert" not in reader.page


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "nul\0"},
        {"text": "x" * 1_000_000},
        {"item": "9" * 30, "text": "Hello?"},
        {"item": "²", "text": "Hello?"},
        {"action": "report", "turn": "-1"},
        {"action": "dance"},
    ],
)
def test_bad_input_gets_a_page_and_stores_no_turn(fields):
    visitor = Visitor.at_work(open_study(target=5)).post(**fields)
    assert visitor.response.status_code in (200, 422) and not Turn.objects.exists()


def test_one_person_cannot_answer_or_open_what_is_anothers(client):
    study = open_study()
    victim, other = Worker(study), Visitor.at_work(study)
    other.post(item=victim.item.pk, text="Mine now?")
    assert not Turn.objects.exists()
    signature = other.path.split("-")[1]
    wrong = [
        f"/work/{victim.assignment.pk}-{signature}",
        f"/me/{victim.assignment.token}/",
        "/work/nonsense/",
    ]
    assert [client.get(path).status_code for path in wrong] == [404] * 3


def test_a_link_does_not_fit_another_person_who_is_given_the_same_id(client):
    participant = Worker(open_study()).participant
    link = participant.get_absolute_url()
    participant.created_at += timedelta(hours=1)
    participant.save()
    assert client.get(link).status_code == 404


def test_each_reason_for_being_turned_away_has_its_own_message():
    study = draft_study(target=2, items_per_assignment=1, assignments_per_person=1)
    headings = [Visitor(study.join_path).heading]
    lifecycle.launch(study)
    done, blocked = Worker(study), Worker(study)
    headings.append(Visitor(study.join_path).heading)
    done.answer()
    people.block(blocked.participant, None)
    for worker in (done, blocked):
        headings.append(Visitor(worker.participant.get_absolute_url()).post().heading)
    fill(study)
    headings.append(Visitor(study.join_path).heading)
    for stop in (lifecycle.pause, lifecycle.close):
        stop(study)
        headings.append(Visitor(study.join_path).post().heading)
    assert headings == [
        "This study has not started",
        "There is no work for you just now",
        "You have done your share",
        "You cannot take part in this study",
        "This study has all it needs",
        "This study is paused",
        "This study has closed",
    ]


def test_an_open_link_remembers_a_browser_and_lets_someone_else_use_it(client):
    study = open_study()
    work = client.post(study.join_path)["Location"]
    personal = study.participants.get().get_absolute_url(limited=True)
    assert personal in client.post(study.join_path).text and study.participants.count() == 1
    assert client.post(personal)["Location"] == work
    client.post(f"{study.join_path}?new")
    assert study.participants.count() == 2


def test_an_account_that_is_logged_in_is_tied_to_its_participant(client_for, annotator):
    study = open_study()
    client_for(annotator).post(study.join_path)
    assert "Welcome back" in client_for(annotator).get(f"{study.join_path}?new").text
    assert study.participants.get().user == annotator


def test_an_account_is_tied_when_it_comes_from_a_panel_too(client_for, annotator):
    study = open_study(recruiter="panel")
    client_for(annotator).get(study.join_path, {recruiter_of(study).listing.options["id_parameter"]: "ann"})
    assert study.participants.get().user == annotator


def test_the_length_rules_are_given_before_anything_is_typed():
    visitor = Visitor.at_work(open_study(min_words=3, max_characters=80))
    assert "At least 3 words. Up to 80 characters." in visitor.page


def test_an_access_code_is_needed_and_cannot_be_guessed_quickly():
    study = open_study(access_code="Otter", joins_per_hour=3)

    def attempt(code, address="192.0.2.1"):
        return Client().post(study.join_path, {"access_code": code}, REMOTE_ADDR=address).status_code

    assert [attempt(code) for code in ("", "beaver", " otter ", "otter")] == [422, 422, 302, 429]
    assert attempt("otter", "192.0.2.2") == 302
    assert study.participants.count() == 2


def test_a_study_by_invitation_admits_only_personal_links():
    study = open_study(open_link=False)
    assert Visitor(study.join_path).post().heading == "This study is by invitation"
    (person,) = people.invite(study, ["Pat", " Pat ", ""], None)
    assert people.invite(study, ["Pat"], None) == [person]
    visitor = Visitor(person.get_absolute_url())
    assert not Assignment.objects.exists(), "a mail scanner that follows the link must start nothing"
    assert visitor.post().post(action="consent").heading == "Start a conversation"


def test_a_platforms_submission_resumes_and_its_id_may_pass_to_someone_else():
    study = open_study(target=10, recruiter="panel", assignments_per_person=1)
    first = Worker(study, platform_id="ann", external_id="s1")
    assert Worker(study, platform_id="ann", external_id="s1").assignment == first.assignment
    assert Worker(study, platform_id="bob", external_id="s1").participant != first.participant
    again = Worker(study, platform_id="ann", external_id="s2")
    assert (again.participant, fresh(first.assignment).ending) == (first.participant, "abandoned")
    again.finish()
    with pytest.raises(NotAdmitted, match="limits how much"):
        Worker(study, platform_id="ann", external_id="s3")


def test_withdrawing_needs_a_confirmation():
    visitor = Visitor.at_work(study := open_study()).post(text="Mine?")
    visitor.get(reverse("collection:withdraw", args=[study.participants.get().token]))
    assert "Tick the box" in visitor.post().page and Turn.objects.get().text == "Mine?"
    assert visitor.post(confirm="yes").heading == "You have withdrawn"
    assert Turn.objects.get().text == ""


def test_an_answer_takes_the_same_few_queries_however_many_dialogues_are_open():
    def queries(open_dialogues):
        study = draft_study(target=open_dialogues)
        openers.add_openers(study, [openers.Opener(turns=[sentence()]) for _ in range(open_dialogues)])
        lifecycle.launch(study)
        visitor = Visitor.at_work(study)
        with CaptureQueriesContext(connection) as captured:
            visitor.post(plausible="yes", text=sentence())
        return len(captured)

    assert 0 < queries(3) == queries(300) <= 30


def test_an_item_page_takes_four_queries(db, django_assert_num_queries):
    study = open_study(reward=Decimal(1), min_words=2)
    Worker(study).finish()
    visitor = Visitor.at_work(study).post(plausible="yes", text=sentence())
    with django_assert_num_queries(4):
        assert visitor.get().turns
