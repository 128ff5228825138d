"""A study's forms: second clicks, old tabs, errors, and what each action says."""

from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from collection.models import Study
from collection.studies import forms, lifecycle, openers, publishing
from collection.studies.openers import Opener
from collection.workflow import people
from tests.collection.crowd import Worker, draft_study, fill, fresh, open_study
from tests.turnloom.forms import forms_in
from turnloom_core.accounts.models import AuditEntry, Role

pytestmark = pytest.mark.django_db
NEW = "/studies/new/"


@pytest.fixture
def web(client_for, researcher):
    return client_for(researcher)


def button(client, path, label, page=None):
    """The form as it was drawn, with no file chosen."""
    form = next(f for f in forms_in((page or client.get(path)).text, path) if f.label.startswith(label))
    form.files.clear()
    form.values |= {name: value.removeprefix("\n") for name, value in form.values.items() if value}
    return form


def said(client, form, **typed):
    response = form.submit(client, **typed)
    return (client.get(response["Location"]) if response.status_code == 302 else response).text


def settings_of(study):
    return f"{study.get_absolute_url()}settings/"


def openers_file():
    return SimpleUploadedFile("mine.csv", b"opener,scenario\nTea or coffee?,At home\nWho won?,\n")


def test_create_the_draft_twice_makes_one(web):
    form = button(web, NEW, "Create the draft")
    first, second = (form.submit(web, name="Once", openers=openers_file()) for _ in range(2))
    assert first["Location"] == second["Location"] == Study.objects.get().get_absolute_url()
    assert "The draft was created" in web.get(second["Location"]).text


def test_continue_twice_makes_one_participant_and_reserves_one_reward():
    study = open_study(reward=Decimal(1))
    form = button(Client(), study.join_path, "Continue")
    # The second click leaves before the first has brought back a cookie.
    first, second = form.submit(Client()), form.submit(Client())
    assert (first["Location"], str(first.cookies)) == (second["Location"], str(second.cookies))
    assert (study.participants.count(), fresh(study).committed) == (1, 1)


def test_someone_who_was_turned_away_can_send_the_same_form_again():
    study = open_study()
    form = button(Client(), study.join_path, "Continue")
    lifecycle.pause(study)
    assert "This study is paused" in form.submit(Client()).text
    lifecycle.launch(study)
    assert form.submit(Client()).status_code == 302


def test_old_settings_do_not_revert_a_target_or_scenarios_and_keep_the_edit(web, researcher):
    study = open_study(researcher, target=2, scenarios=["Food", "Bus"])
    old = button(web, settings_of(study), "Save")
    lifecycle.update_study(study, target=50, scenarios=["Travel"])
    page = old.submit(web, name="Renamed")
    assert "changed from “2” to “50”" in page.text and fresh(study).name == "Everyday talk"
    assert "Settings saved" in said(web, button(web, settings_of(study), "Save", page))
    assert (fresh(study).name, study.target, study.scenarios) == ("Renamed", 50, ["Travel"])


def test_settings_from_before_the_launch_say_what_is_now_fixed(web, researcher):
    study = draft_study(researcher)
    old = button(web, settings_of(study), "Save")
    lifecycle.launch(study)
    assert "these stay unchanged: Turns in each." in said(web, old, turns=3)
    assert fresh(study).turns == 6


@pytest.mark.parametrize("label", ["Change", "Raise the budget"])
def test_an_old_overview_does_not_lower_the_limits(web, researcher, label):
    study = draft_study(researcher, target=10, reward=Decimal(1), budget=Decimal(5))
    if label == "Change":
        lifecycle.launch(study)
    old = button(web, study.get_absolute_url(), label)
    lifecycle.update_study(study, target=20, budget=Decimal(900))
    assert "to “900.00”" in said(web, old)
    assert (fresh(study).target, study.budget) == (20, 900)


def test_an_old_resume_button_does_not_reopen_a_closed_study(web, researcher):
    lifecycle.pause(study := open_study(researcher))
    old = button(web, study.get_absolute_url(), "Resume")
    lifecycle.close(study)
    assert "state changed from “paused” to “closed”" in said(web, old)
    assert fresh(study).state == "closed"


def test_an_old_remove_button_spares_uploads_added_since(web, researcher):
    study = draft_study(researcher)
    openers.add_openers(study, [Opener(turns=["Tea?"])])
    old = next(f for f in forms_in(web.get(settings_of(study)).text, "/") if "remove" in f.action)
    openers.add_openers(study, [Opener(turns=["Coffee?"])])
    assert "changed from “1” to “2”" in said(web, old) and study.dialogues.count() == 2


@pytest.mark.parametrize(("keeps", "expected"), [(True, ["At home", ""]), (False, [])])
def test_the_openers_file_survives_two_errors_unless_it_is_unticked(web, keeps, expected):
    page = button(web, NEW, "Create").submit(web, turns=1, openers=openers_file())
    page = button(web, NEW, "Create", page).submit(web, turns=2, recruiter="prolific")
    assert "Use mine.csv, which holds 2" in page.text and list(page.context["form"].errors) == ["reward"]
    button(web, NEW, "Create", page).submit(web, reward=1, **({} if keeps else {"kept_upload": None}))
    assert [each.scenario for each in openers.uploaded(Study.objects.get())] == expected


def test_a_file_too_large_to_keep_is_asked_for_again(web, monkeypatch):
    monkeypatch.setattr(forms, "MAX_KEPT_UPLOAD", 10)
    page = button(web, NEW, "Create").submit(web, turns=1, openers=openers_file())
    assert "mine.csv is too large to keep" in page.text


def test_a_refused_budget_stays_in_its_field_with_the_reason(web, researcher):
    Worker(study := open_study(researcher, reward=Decimal(1)))
    page = button(web, study.get_absolute_url(), "Change").submit(web, target=7, budget="0.50")
    again = button(web, study.get_absolute_url(), "Change", page)
    assert (again.values["target"], again.values["budget"]) == ("7", "0.50")
    assert "cannot be less" in page.context["limits"].errors["budget"][0]
    here = {"HX-Current-URL": f"http://testserver{again.action}"}
    moved = web.get(f"{study.get_absolute_url()}live/", {"status": "paused"}, headers=here)
    assert moved["HX-Redirect"] == study.get_absolute_url()


@pytest.mark.parametrize(
    ("label", "done", "repeated"),
    [
        ("Pause", "is now paused", "already paused"),
        ("Close", "is now closed", "already closed"),
        ("Block", "is blocked, and", "already blocked"),
    ],
)
def test_an_action_says_what_it_did_and_from_another_tab_why_it_did_nothing(
    web, researcher, label, done, repeated
):
    study = open_study(researcher)
    path = study.get_absolute_url() + (f"people/{Worker(study).participant.pk}/" if label == "Block" else "")
    one, other = button(web, path, label), button(web, path, label)
    assert done in said(web, one)
    entries = AuditEntry.objects.count()
    assert repeated in said(web, other) and AuditEntry.objects.count() == entries


def test_participants_are_found_by_part_of_a_pseudonym_or_id(web, researcher):
    study = open_study(researcher)
    pat, sam = people.invite(study, ["Pat Jones", "Sam 100%"], None)
    for part, expected in [(pat.pseudonym[3:10].upper(), [pat]), ("jon", [pat]), ("%", [sam]), ("zz", [])]:
        assert list(web.get(f"{study.get_absolute_url()}people/", {"q": part}).context["page"]) == expected


def test_unsharing_takes_back_a_corpus_that_was_made_during_the_share(web, researcher, make_user, client_for):
    study, colleague = open_study(researcher, target=1, turns=2), make_user(Role.RESEARCHER)
    share = f"{study.get_absolute_url()}share/"
    button(web, share, "Save").submit(web, shared_with=colleague.pk)
    lifecycle.update_study(study, researcher, reviewers=[colleague])
    corpus = publishing.publish(fill(study, accept=True)).corpus
    theirs, paths = client_for(colleague), [study.get_absolute_url(), corpus.get_absolute_url()]
    assert [theirs.get(path).status_code for path in paths] == [200, 200]
    button(web, share, "Save").submit(web, shared_with=None)
    assert [theirs.get(path).status_code for path in paths] == [404, 404]
    assert not study.reviewers.exists() and AuditEntry.objects.filter(action="share.remove").count() == 2
