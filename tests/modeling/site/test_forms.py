"""Modeling's forms, sent from two tabs and from old pages."""

import sys

import pytest

from modeling.models import ModelGroup, ModelVersion, Report
from modeling.reports.publishing import publish, unpublish
from modeling.retraining import groups, model_versions
from tests.modeling.site.texts import chats, store
from tests.turnloom.forms import forms_in
from turnloom_core.jobs.models import Job

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def browser(researcher, client_for):
    return client_for(researcher)


@pytest.fixture
def tab(browser):
    """Opens a page, and gives the function that presses one of its buttons and reads the next page."""

    def open_page(address, button):
        form = next(each for each in forms_in(browser.get(address).text, address) if each.label == button)

        def press(**changes):
            answer = form.submit(browser, **changes)
            return (browser.get(answer["Location"]) if answer.status_code == 302 else answer).text

        return press

    return open_page


@pytest.fixture
def group(researcher, kitchen):
    return groups.finish(groups.follow_corpus(kitchen.corpus, researcher, ["kneser-ney"], []))


def retrain(group, documents):
    store("kitchen", chats(documents))
    groups.request_training(group)
    groups.finish(group)


def test_follow_from_two_tabs_makes_one_set_of_models(kitchen, tab):
    first, second, third, fourth = (tab("/models/new/", "Follow") for _ in range(4))

    assert "You now follow kitchen" in first()
    first()
    assert "so none were added" in second()
    assert "Change their schedule on their own page" in third(new_documents=7)
    assert ModelGroup.objects.count() == Job.objects.count() == 1

    fourth(recipes="katz")
    assert ModelGroup.objects.count() == 2


def test_following_again_by_command_trains_the_same_models_on_the_newest_text(kitchen, cli):
    cli("experiment", "follow", "kitchen", "--recipe", "kneser-ney")
    store("kitchen", chats(25))
    cli("experiment", "follow", "kitchen", "--recipe", "kneser-ney")

    assert [str(model_version) for model_version in ModelVersion.objects.order_by("pk")] == [
        f"kitchen-kneser-ney@{n}" for n in (1, 2)
    ]


def test_train_and_test_from_several_tabs_makes_one_report_until_the_text_changes(kitchen, tab, run_jobs):
    first, second, third, fourth = (
        tab(kitchen.corpus.get_absolute_url(), "Train and test") for _ in range(4)
    )

    assert "Started." in first()
    assert "You had started this already" in second()
    run_jobs()
    assert "You had started this already" in third()
    assert Report.objects.count() == 1

    store("kitchen", chats(25))
    assert "Started." in fourth() and Report.objects.count() == 2


def test_an_experiment_from_two_tabs_starts_once_unless_it_differs(kitchen, tab):
    first, second, third = (tab("/reports/new/recipes/", "Start") for _ in range(3))
    first()
    second()
    assert Report.objects.count() == 1
    third(window=3)
    assert Report.objects.count() == 2


def test_train_now_saves_a_changed_schedule_and_keeps_a_wrong_one_on_the_page(group, tab):
    refused = tab(group.get_absolute_url(), "Train now")(new_documents=7, every_hours=0)
    assert 'value="7"' in refused and "greater than or equal to 1" in refused
    assert not Job.objects.unfinished().exists()

    page = tab(group.get_absolute_url(), "Train now")(new_documents="", every_hours=6)

    assert "Schedule saved" in page and "Training is queued" in page
    assert ModelGroup.objects.values_list("new_documents", "every_hours").get() == (None, 6)
    assert Job.objects.unfinished().get().name == "models.retrain"


@pytest.mark.parametrize("button", ["Save", "Train now"])
def test_an_old_page_does_not_undo_a_schedule(group, tab, button):
    old = tab(group.get_absolute_url(), button)
    tab(group.get_absolute_url(), "Save")(new_documents=9)

    assert "changed from “50” to “9”" in old(every_hours=3)
    assert ModelGroup.objects.values_list("new_documents", "every_hours").get() == (9, None)


def test_an_old_page_does_not_tick_a_corpus_again(group, garden, tab):
    groups.set_other_corpora(group, [garden.corpus])
    old = tab(group.get_absolute_url(), "Save the corpora")
    groups.set_other_corpora(group, [])

    assert "someone changed this choice" in old()
    assert not group.others.exists()


def test_an_old_page_neither_replaces_nor_prunes_a_version_that_it_did_not_show(group, researcher, tab):
    retrain(group, 25)
    model_versions.serve(ModelVersion.objects.get(number=2), researcher)
    serve, prune = (tab(group.get_absolute_url(), button) for button in ("Serve this", "Prune old models"))
    retrain(group, 30)
    model_versions.serve(ModelVersion.objects.get(number=3), researcher)

    assert "the served version changed from “2” to “3”" in serve()
    assert "the number of versions changed from “2” to “3”" in prune()
    assert group.models.get().served.number == ModelVersion.objects.exclude(file="").count() == 3
    assert "@2 is now served" in tab(group.get_absolute_url(), "Serve this")()
    assert "Deleted 1 old model." in tab(group.get_absolute_url(), "Prune old models")()


def test_an_old_page_neither_revives_a_revoked_link_nor_puts_text_back(group, researcher, tab):
    report = group.report
    publish(report, researcher, with_text=True)
    first, second, third = (tab(f"{report.get_absolute_url()}link/", "Save") for _ in range(3))

    assert "without corpus text" in first(with_text=None)
    assert "showing text changed" in second() and not Report.objects.get().public_text
    unpublish(report, researcher)
    assert "the link changed" in third() and not Report.objects.get().public_key


def test_cancel_and_run_the_rest_say_why_they_did_nothing(kitchen, tab, run_jobs):
    tab(kitchen.corpus.get_absolute_url(), "Train and test")()
    address = Report.objects.get().get_absolute_url()
    cancel, late_cancel = tab(address, "Cancel"), tab(address, "Cancel")
    assert "Cancelled." in cancel()
    resume, again, late = (tab(address, "Run the rest") for _ in range(3))

    assert "The rest is being measured" in resume()
    assert "It is running already" in again()
    run_jobs()
    assert "nothing left to run" in late() and "nothing to cancel" in late_cancel()
    assert Report.objects.get().state == Report.State.DONE


@pytest.mark.parametrize(
    ("kind", "button"), [(ModelGroup, "Delete the models"), (Report, "Delete the report")]
)
def test_deleting_asks_first(group, browser, tab, kind, button):
    page = kind.objects.get().get_absolute_url()
    html, address = browser.get(page).text, f"{page}delete/"
    assert f'href="{address}"' in html and address not in [form.action for form in forms_in(html, page)]

    confirm = tab(address, button)
    assert kind.objects.exists()

    assert "deleted" in confirm() and not kind.objects.exists()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("neural", {}),
        ("partner-context", {}),
        ("learning-curve", {"recipe": "rnn"}),
        ("recipes", {"models": {"mine": {"kind": "mixture", "models": ["kneser-ney", "pretrained"]}}}),
    ],
)
def test_the_api_refuses_an_experiment_that_needs_a_missing_extra(
    researcher, kitchen, api_for, monkeypatch, name, options
):
    monkeypatch.setitem(sys.modules, "torch", None)
    wanted = {"experiment": name, "corpora": ["kitchen"], "options": options}

    answer = api_for(researcher).post("/api/v1/experiments", wanted, "application/json")

    assert answer.status_code == 422 and "EXTRAS=neural" in answer.text
    assert not Report.objects.exists() and not Job.objects.exists()


def test_the_page_and_the_command_refuse_an_experiment_that_needs_a_missing_extra(
    kitchen, browser, tab, cli, monkeypatch
):
    monkeypatch.setitem(sys.modules, "torch", None)

    assert "EXTRAS=neural" in browser.get("/reports/new/neural/").text
    assert "EXTRAS=neural" not in browser.get("/reports/new/recipes/").text
    assert "EXTRAS=neural" in tab("/reports/new/recipes/", "Start")(recipes="rnn")
    for command in (["run", "neural", "--corpus", "kitchen"], ["follow", "kitchen", "--recipe", "rnn"]):
        result = cli("experiment", *command)
        assert result.exit_code == 1 and "EXTRAS=neural" in result.stderr
    assert not Report.objects.exists() and not Job.objects.exists()
