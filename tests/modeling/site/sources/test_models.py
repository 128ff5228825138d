"""A model is as private as its most private source."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from collection.models import Study
from collection.studies.lifecycle import create_study
from corpora.models import Corpus
from corpora.provenance import Provenance
from corpora.versions.creating import create_version
from modeling.models import ModelGroup, ModelVersion
from modeling.retraining import groups, model_versions
from modeling.serving.names import open_model
from tests.modeling.site.sources.conftest import DIARY, MODEL, NAME, SECRET, allow
from turnloom_core.accounts.models import Role, User
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs.models import Job
from turnloom_core.jobs.running import run_now

pytestmark = pytest.mark.usefixtures("undrawn")


def test_shared_models_do_not_spell_out_a_private_corpus(
    group, researcher, colleague, diary, offered, api_for, client_for
):
    assert offered(researcher)[0] == SECRET
    assert offered(colleague) is None

    answer = api_for(colleague).get(MODEL).json()
    assert answer["served"] is None
    assert {key: answer["versions"][0][key] for key in ("available", "sources", "obstacle")} == {
        "available": False,
        "sources": ["diary@1", "kitchen@1"],
        "obstacle": "It learnt from diary, which is not shared with you.",
    }
    for page in ("/models/", group.get_absolute_url()):
        assert "diary, which is not shared with you" in client_for(colleague).get(page).text
    assert NAME not in client_for(colleague).get("/playground/").text

    diary.corpus.shared_with.add(colleague)
    assert offered(colleague)[0] == SECRET


def test_an_owner_can_allow_a_corpuss_models_to_be_shared_and_take_that_back(
    group, diary, researcher, colleague, make_user, offered, client_for, api_for
):
    client_for(researcher).post(f"{diary.corpus.get_absolute_url()}share/", {"models_shared": "on"})
    assert offered(colleague)[0] == SECRET
    assert offered(make_user(Role.RESEARCHER)) is None
    assert client_for(colleague).get(diary.corpus.get_absolute_url()).status_code == 404

    api_for(researcher).put("/api/v1/corpora/diary/sharing", {"models_shared": False}, "application/json")
    assert offered(colleague) is None


def test_the_share_page_says_what_stands_in_the_way_and_for_whom(
    group, researcher, colleague, diary, make_user, client_for
):
    reader, browser = make_user(Role.RESEARCHER, "Reader"), client_for(researcher)
    for corpus in Corpus.objects.all():
        corpus.shared_with.add(reader)
    address = f"{group.get_absolute_url()}sharing/"

    saved = browser.post(address, {"shared_with": [colleague.pk, reader.pk]}, follow=True).text

    assert "Colleague cannot use these models: diary is not shared with them" in saved
    page = browser.get(address).text
    assert "Colleague cannot use these models, because diary is not" in page and page.count("cannot use") == 1
    allow(diary)
    assert "cannot use" not in browser.get(address).text


def test_saving_the_share_page_keeps_those_who_had_only_the_dashboard(
    group, researcher, colleague, make_user, client_for
):
    viewer, newcomer = make_user(Role.RESEARCHER), make_user(Role.RESEARCHER)
    group.report.shared_with.add(viewer)

    client_for(researcher).post(f"{group.get_absolute_url()}sharing/", {"shared_with": [newcomer.pk]})

    assert set(group.report.shared_with.all()) == {viewer, newcomer}


def test_taking_a_share_back_stops_the_models_and_retrains_them_without_it(
    borrowed, colleague, admin, diary, kitchen, offered, api_for, settle
):
    assert offered(colleague)[0] == SECRET

    diary.corpus.shared_with.remove(colleague)

    assert offered(colleague) is None and offered(admin) is None
    assert api_for(admin).get(f"{MODEL}/versions/1/download").status_code == 422
    with pytest.raises(UserError, match="diary, which is no longer shared"):
        open_model(NAME)

    settle()

    old, new = ModelVersion.objects.order_by("number")
    assert SECRET not in offered(colleague)
    assert list(new.versions.all()) == [kitchen] and new.dev_savings < old.dev_savings
    assert api_for(colleague).put(f"{MODEL}/served", {"version": 1}, "application/json").status_code == 422
    settle()
    assert Job.objects.filter(name="models.retrain").count() == 2


def test_unsharing_a_study_stops_the_models_of_its_corpus(
    borrowed, researcher, colleague, diary, offered, client_for
):
    study = create_study(researcher, name="Diaries")
    Study.objects.update(corpus=diary.corpus)
    study.shared_with.add(colleague)
    assert offered(colleague)[0] == SECRET

    client_for(researcher).post(f"{study.get_absolute_url()}share/")

    assert offered(colleague) is None


def test_models_that_rest_on_a_permission_are_retrained_when_it_is_taken_back(
    borrowed, colleague, diary, offered, settle
):
    allow(diary)
    diary.corpus.shared_with.remove(colleague)
    settle()
    assert offered(colleague)[0] == SECRET

    allow(diary, False)

    assert offered(colleague) is None
    settle()
    assert SECRET not in offered(colleague)


def test_an_admin_who_becomes_a_researcher_loses_what_only_an_admin_could_read(
    colleague, kitchen, diary, offered, settle
):
    colleague.role = Role.ADMIN
    colleague.save()
    groups.finish(groups.follow_corpus(kitchen.corpus, colleague, ["kneser-ney"]))
    assert offered(colleague)[0] == SECRET

    User.objects.filter(pk=colleague.pk).update(role=Role.RESEARCHER)

    assert offered(colleague) is None
    settle()
    assert SECRET not in offered(colleague)


def test_models_of_a_corpus_that_is_unshared_stay_stopped_until_it_is_shared_again(
    borrowed, colleague, kitchen, offered, client_for, settle
):
    kitchen.corpus.shared_with.remove(colleague)
    settle()

    assert offered(colleague) is None
    assert "so they are not trained" in client_for(colleague).get(borrowed.get_absolute_url()).text
    kitchen.corpus.shared_with.add(colleague)
    assert offered(colleague)


def test_a_model_that_finishes_training_after_the_share_is_gone_is_never_served(
    colleague, kitchen, diary, offered, monkeypatch, settle
):
    diary.corpus.shared_with.add(colleague)
    group, add = groups.follow_corpus(kitchen.corpus, colleague, ["kneser-ney"]), model_versions.add

    def unshare_first(*arguments, **keywords):
        diary.corpus.shared_with.clear()
        add(*arguments, **keywords)

    monkeypatch.setattr(model_versions, "add", unshare_first)
    run_now(group.job)

    assert group.models.get().served is None
    settle()
    assert SECRET not in offered(colleague)


def test_unticking_a_corpus_stops_the_old_version_and_its_worse_replacement_is_served(
    group, researcher, colleague, diary, offered, client_for, run_jobs
):
    browser, address = client_for(researcher), group.get_absolute_url()

    page = browser.post(f"{address}corpora/", follow=True).text

    assert offered(researcher) is None and "diary, which is no longer ticked" in page
    run_jobs()
    old, new = ModelVersion.objects.order_by("number")
    assert new.dev_savings < old.dev_savings
    assert SECRET not in offered(researcher) and SECRET not in offered(colleague)
    with pytest.raises(UserError, match="no longer ticked"):
        model_versions.serve(old, researcher)

    browser.post(f"{address}corpora/", {"others": [diary.corpus_id]})
    run_jobs()
    assert offered(researcher)[0] == SECRET


def test_a_stored_model_whose_replacement_the_gate_held_back_is_replaced(group, researcher, offered, settle):
    """As the last release left it: unticked, trained again, and the old version still chosen."""
    groups.set_other_corpora(group, [])
    groups.finish(group)
    group.models.update(served=ModelVersion.objects.get(number=1))
    assert offered(researcher) is None

    settle()

    assert SECRET not in offered(researcher)


def test_a_stopped_model_whose_training_fails_is_not_trained_over_and_over(group, monkeypatch, settle):
    def fail(*arguments):
        raise UserError("No room.")

    monkeypatch.setattr("modeling.retraining.training._train_version", fail)
    ModelGroup.others.through.objects.all().delete()
    for _ in range(3):
        settle()

    assert Job.objects.filter(name="models.retrain", state="failed").count() == 1


def test_a_corpus_made_from_another_cannot_allow_what_the_other_does_not(
    researcher, colleague, kitchen, diary, offered
):
    selection = diary
    for name in ("selection", "finer"):
        corpus = Corpus(name=name, owner=researcher)
        selection = create_version(corpus, DIARY, Provenance(), "none", derived_from=[selection])
        allow(selection)
    group = groups.finish(groups.follow_corpus(kitchen.corpus, researcher, ["kneser-ney"], [corpus]))
    group.shared_with.add(colleague)
    assert offered(colleague) is None

    allow(diary)
    assert offered(colleague)[0] == SECRET

    allow(diary, False)
    corpus.shared_with.add(colleague)
    assert offered(colleague)[0] == SECRET


def test_an_admin_who_becomes_a_researcher_loses_other_peoples_models_at_once(group, admin, offered):
    assert offered(admin)[0] == SECRET

    User.objects.filter(pk=admin.pk).update(role=Role.RESEARCHER)
    admin.refresh_from_db()
    allow(group.corpus.current)
    allow(group.others.get().current)

    assert offered(admin) is None
    group.shared_with.add(admin)
    assert offered(admin)[0] == SECRET


def test_a_request_for_words_takes_a_few_reads_however_the_model_is_reached(group, diary, colleague, api_for):
    allow(diary)
    keyboard = api_for(colleague)
    keyboard.post(
        f"{MODEL}/predict", {"text": ""}, "application/json"
    )  # Opening a model reads its row, once.

    with CaptureQueriesContext(connection) as queries:
        assert keyboard.post(f"{MODEL}/predict", {"text": ""}, "application/json").status_code == 200

    assert len(queries) <= 7
