"""The researcher's pages."""

import json
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from collection.models import Study
from collection.payments.ledger.earnings import earned_by
from collection.studies import definition, lifecycle, openers, progress, publishing
from collection.studies.forms import StudyForm
from collection.studies.setting_labels import SETTINGS
from collection.workflow import decisions
from tests.collection.crowd import Worker, draft_study, fill, fresh, open_study, texts
from turnloom_core.accounts.models import Role


@pytest.fixture
def web(client_for, researcher):
    return client_for(researcher)


def url(name, *rows):
    return reverse(f"collection:{name}", args=[row.pk for row in rows])


def form_as_shown(study=None):
    """What a browser would send if nothing were changed."""
    values = {field.name: field.value() for field in StudyForm(study or Study()) if not field.field.disabled}
    return {name: value for name, value in values.items() if value is not None and value is not False}


def test_a_name_is_all_that_a_study_needs(web, researcher, annotator):
    page = web.get(url("study_new")).text
    assert all(f'name="{name}"' in page for name in SETTINGS)
    response = web.post(url("study_new"), form_as_shown() | {"name": "Small talk"}, follow=True)
    study = Study.objects.get()
    assert (study.owner, study.state, list(study.reviewers.all())) == (researcher, "draft", [annotator])
    assert all(getattr(study, name) == getattr(Study(name="Small talk"), name) for name in SETTINGS)
    assert study.join_path in response.text and "cannot stop one person from posing as two" in response.text


def test_a_link_that_nobody_else_could_open_says_so(web, researcher, settings):
    page = url("study", open_study(researcher))
    settings.SITE_URL = "http://127.0.0.1:8000"
    assert "only on this computer" in web.get(page).text
    settings.SITE_URL = "https://dialogues.example.org"
    assert "only on this computer" not in web.get(page).text


def test_the_owner_is_not_offered_as_another_reviewer(web, researcher, annotator):
    form = web.get(url("study_new")).context["form"]
    assert list(form.fields["reviewers"].queryset) == [annotator]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("openers.txt", b"Tea or coffee?\nIs the caf\xc3\xa9 open?\n"),
        ("openers.TXT", b"\xef\xbb\xbfTea or coffee?\r\nIs the caf\xc3\xa9 open?\r\n\r\n"),
        ("openers.csv", "Opener\nTea or coffee?\nIs the café open?\n".encode()),
        ("openers.csv", "turn1;turn2\nTea or coffee?;\nIs the café open?;\n".encode("cp1252")),
    ],
)
def test_openers_are_uploaded_with_the_form_however_they_were_saved(web, name, content):
    fields = {"name": "Seeded", "openers": SimpleUploadedFile(name, content)}
    web.post(url("study_new"), form_as_shown() | fields)
    uploaded = [opener.turns for opener in openers.uploaded(Study.objects.get())]
    assert uploaded == [["Tea or coffee?"], ["Is the café open?"]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"turns": "1"}, "greater than or equal to 2"),
        ({"target": "9" * 30}, "less than or equal to"),
        ({"name": "nul\0"}, "Null characters"),
        ({"reward": "-1"}, "greater than or equal to 0"),
        ({"reward": "999999999", "target": "1000000"}, "budget"),
        ({"currency": "$"}, "three-letter code"),
        ({"check_items": "maybe: Hi | Ho"}, "“plausible:” or “implausible:”"),
        ({"check_items": "plausible: Hi | "}, "none of them empty"),
        ({"min_words": "50", "max_characters": "20"}, "do not fit"),
        ({"recruiter": "prolific"}, "needs a reward"),
        ({"turns": "2", "openers": ("a.csv", b"turn1,turn2,turn3\nHi,Ho,Hum\n")}, "It has 3 turns"),
        ({"openers": ("a.txt", b"Tea?\nIs it raining?\n\nWho won?\n")}, "several openers or one dialogue"),
        ({"openers": ("a.csv", b"first,second\nTea or coffee?,Who won it?\n")}, "the heading “opener”"),
        ({"openers": ("a.csv", b"Topic\nFood\nThe weather\n")}, "holds no openers"),
    ],
)
def test_a_faulty_form_says_why_and_saves_nothing(web, fields, message):
    if "openers" in fields:
        fields = fields | {"openers": SimpleUploadedFile(*fields["openers"])}
    assert message in web.post(url("study_new"), form_as_shown() | {"name": "Faulty"} | fields).text
    assert not Study.objects.exists()


def test_saving_the_settings_of_a_running_study_keeps_its_totals_and_its_promises(web, researcher):
    study = open_study(researcher, reward=Decimal(1))
    form = form_as_shown(study) | {"target": 9, "turns": 3, "reward": "0.01"}
    Worker(study).answer()
    assert web.post(url("study_edit", study), form).status_code == 302
    assert (fresh(study).target, study.turns, study.reward, study.consent_version) == (9, 6, 1, 1)
    assert (study.live_dialogues, study.committed) == (2, 1)


def test_the_preview_shows_every_kind_of_page_and_stores_nothing(web, researcher):
    study = draft_study(researcher, scenarios=["At the market"])
    response, pages = web.get(url("study_preview", study)), []
    for _ in range(5):
        pages.append(response.text)
        path = f"{response.request['PATH_INFO']}?{response.request['QUERY_STRING']}"
        response = web.post(path, follow=True)
    headings = ["Help to write", "Before you begin", "Start a conv", "Continue the conv", "Check the ending"]
    assert all(heading in page for heading, page in zip(headings, pages, strict=True))
    assert "At the market" in pages[2] and not study.participants.exists()


def test_a_copy_and_an_exported_definition_give_the_same_study_without_its_data(web, researcher):
    study = draft_study(researcher, turns=2, scenarios=["Café"], reward=Decimal("0.35"), access_code="otter")
    openers.add_openers(study, [openers.Opener(turns=["Tea?"], topic="Drinks")])
    lifecycle.launch(study)
    fill(study)
    exported = web.get(url("study_export", study)).content
    assert b"otter" not in exported
    web.post(url("study_import"), {"file": SimpleUploadedFile("s.json", b"\xef\xbb\xbf" + exported)})
    web.post(url("study_copy", study))
    copied, imported, _ = Study.objects.all()
    assert definition.export(imported) == definition.export(study)
    assert definition.export(copied) == definition.export(study).model_copy(
        update={"name": "Copy of Everyday talk"}
    )
    assert (copied.state, copied.committed, copied.access_code) == ("draft", 0, "otter")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\0\0\x08\0", "not plain text"),
        (b"[" * 100_000, "not a usable study definition"),
        (json.dumps({"name": "x", "format": 2}).encode(), "newer Turnloom"),
        (json.dumps({"name": "x", "format": None}).encode(), "In format"),
        (json.dumps({"name": "x", "committed": 0}).encode(), "In committed"),
        (json.dumps({"name": "x", "instructions": "\0"}).encode(), "Null characters"),
        (json.dumps({"name": "x", "turns": 99}).encode(), "turns: "),
        (b"{}", "name: "),
    ],
)
def test_a_faulty_definition_names_its_fault(web, content, message):
    assert message in web.post(url("study_import"), {"file": SimpleUploadedFile("s.json", content)}).text
    assert not Study.objects.exists()


def test_the_controls_launch_pause_close_and_raise_the_limits(web, researcher):
    study = draft_study(researcher, target=10, turns=2, reward=Decimal(1), budget=Decimal(4))
    web.post(url("study_launch", study))
    page = web.get(url("study", fill(study))).text
    assert "the budget has run short" in page
    assert f"needs {progress.progress(study).shortfall} USD more" in page
    assert "cannot be less" in web.post(url("study_limits", study), {"budget": "0"}, follow=True).text
    web.post(url("study_limits", study), {"budget": "50", "target": "12"})
    assert (fresh(study).state, study.target) == ("open", 12)
    assert web.get(url("study_live", study), {"status": "paused"})["HX-Refresh"] == "true"
    for action, state in [("pause", "paused"), ("launch", "open"), ("close", "closed")]:
        web.post(url(f"study_{action}", study))
        assert fresh(study).state == state
    assert web.post(url("study_delete", study)).status_code == 422


@pytest.mark.parametrize(
    ("recruiter", "launches_here"), [("link", True), ("panel", True), ("prolific", False)]
)
def test_a_draft_is_launched_from_its_page_unless_a_platform_must_publish_it(
    web, researcher, recruiter, launches_here
):
    study = draft_study(researcher, recruiter=recruiter, reward=Decimal(1))
    assert (url("study_launch", study) in web.get(url("study", study)).text) == launches_here


def test_a_drafts_budget_follows_its_forecast_until_the_researcher_sets_one(web, researcher):
    study = draft_study(researcher)
    web.post(url("study_edit", study), form_as_shown(study) | {"reward": "1"})
    assert fresh(study).budget > 0 == progress.progress(study).shortfall
    web.post(url("study_edit", study), form_as_shown(study) | {"budget": "1"})
    response = web.post(url("study_edit", study), form_as_shown(fresh(study)) | {"target": 9}, follow=True)
    assert fresh(study).budget == 1 and "will not reach the target" in response.text


def test_the_live_figures_count_what_has_happened(researcher):
    study = open_study(
        researcher, target=2, turns=2, items_per_assignment=1, reward=Decimal(1), budget=Decimal(20)
    )
    author = Worker(study)
    author.answer(pasted=True)
    Worker(study).object()
    Worker(study).object()
    decisions.reject(fill(study).dialogues.order_by("pk").last(), "Dull")
    Worker(study)
    study.assignments.update(seconds_worked=60)
    figures = progress.progress(fresh(study))
    assert [(stage.kept, stage.lost) for stage in figures.funnel] == [(1, 2), (1, 1)]
    assert (figures.attrition, figures.people, figures.people_at_work) == (0.6, 8, 1)
    assert (figures.spent, figures.reserved, figures.hourly_pay) == (8, 1, 60)
    everyone = progress.participant_stats(list(study.participants.all()))
    # One turn was pruned and two were in the rejected dialogue.
    assert sum(person.turns_lost for person in everyone) == 3
    (person,) = progress.participant_stats([author.participant])
    earned = earned_by(study, [author.participant])[author.participant.pk]
    assert (person.items, person.turns, person.turns_lost, person.turns_flagged, earned) == (
        1,
        1,
        1,
        1,
        1,
    )


def test_a_researcher_cuts_a_growing_dialogue_and_blocks_its_author(web, researcher):
    study = open_study(researcher, target=1)
    author = Worker(study)
    dialogue = author.answer("One?").dialogue
    Worker(study).answer("Two.")
    web.post(url("dialogue", study, dialogue), {"cut": 2})
    assert texts(dialogue) == ["One?"] and "Undo the cut" in web.get(url("dialogue", study, dialogue)).text
    web.post(url("dialogue", study, dialogue), {"undo": ""})
    assert texts(dialogue) == ["One?", "Two."]
    web.post(url("participant", study, author.participant), {"action": "block"})
    assert texts(dialogue) == []
    assert author.participant.pseudonym in web.get(url("participants", study), {"only": "blocked"}).text


def test_personal_links_come_as_a_sheet_in_which_no_name_is_a_formula(web, researcher):
    study = open_study(researcher)
    sheet = b"".join(web.post(url("participants", study), {"labels": "=cmd()\r\nPat"})).decode()
    assert "'=cmd()," in sheet and study.participants.get(platform_id="Pat").get_absolute_url() in sheet


def test_a_study_and_its_corpus_are_seen_by_another_researcher_only_while_shared(
    web, researcher, make_user, client_for
):
    study = fill(open_study(researcher, target=1, turns=2), accept=True)
    corpus, colleague = publishing.publish(study).corpus, make_user(Role.RESEARCHER)
    theirs = client_for(colleague)
    for shared_with, status in [([], 404), ([colleague.pk], 200), ([], 404)]:
        web.post(url("study_share", study), {"shared_with": shared_with})
        assert theirs.get(url("study", study)).status_code == status
        assert theirs.get(corpus.get_absolute_url()).status_code == status
    own = open_study(colleague)
    assert theirs.get(url("dialogue", own, study.dialogues.get())).status_code == 404
    assert theirs.get(url("participant", own, study.participants.first())).status_code == 404


@pytest.mark.parametrize("name", ["study", "dialogues", "participants"])
def test_a_page_takes_no_more_queries_for_a_larger_study(web, researcher, name):
    def queries(target):
        study = fill(open_study(researcher, target=target, turns=2, items_per_assignment=2))
        with CaptureQueriesContext(connection) as captured:
            assert web.get(url(name, study)).status_code == 200
        return len(captured)

    assert queries(2) == queries(8)


def test_a_draft_can_be_followed_by_models_and_its_first_version_goes_to_that_corpus(web, researcher):
    study = draft_study(researcher, turns=2)
    page = web.post(url("study_follow", study), follow=True)
    corpus = fresh(study).corpus
    assert page.context["form"]["target"].value() == str(corpus.pk)
    assert "Keep models up to date" in web.get(url("study", study)).text
    lifecycle.launch(study)
    assert publishing.publish(fill(study, accept=True)).corpus == corpus


def test_only_an_open_study_says_how_long_is_left(researcher):
    Worker(study := open_study(researcher)).answer()
    assert progress.progress(fresh(study)).time_left
    lifecycle.pause(study)
    assert progress.progress(study).time_left is None


def test_removing_uploads_leaves_those_in_use(web, researcher, monkeypatch):
    monkeypatch.setattr(openers, "BATCH_SIZE", 2)
    study = open_study(researcher)
    openers.add_openers(study, [openers.Opener(turns=[f"Is it {n} yet?"]) for n in range(6)])
    Worker(study)
    web.post(url("study_remove_openers", study))
    assert web.post(url("study_delete", study)).status_code == 422
    assert fresh(study).dialogue_counts == {"growing/1": 1} and study.dialogues.count() == 1
