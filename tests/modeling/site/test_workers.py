import os
import subprocess
import sys
from itertools import groupby

from collection.studies import publishing as study_versions
from collection.workflow import decisions
from modeling.models import Measurement, ModelVersion, Report
from modeling.reports.publishing import content_of
from modeling.retraining import groups, model_versions
from modeling.running import runs, spare_cores
from modeling.running.launching import launch
from tests.collection.crowd import Worker, open_study
from tests.modeling.site.texts import GARDEN, chats, store
from tests.waiting import wait_for
from turnloom_core.jobs.running import run_next


def test_accepted_dialogues_bring_a_new_model_and_dashboard_with_no_further_action(site, researcher):
    study = open_study(researcher, target=40, turns=2, publish_every=35)
    lines = iter([f"{turn.text} {chat.id}" for chat in chats(300) for turn in chat.turns[:1]])
    while study.dialogues.filter(state="finished").count() < 40:
        person = Worker(study)
        while person.item:
            person.answer(next(lines))
    dialogues = list(study.dialogues.filter(state="finished").order_by("pk")[:40])
    for dialogue in dialogues[:5]:
        decisions.accept(dialogue)
    group = groups.follow_corpus(
        study_versions.publish(study).corpus, researcher, ["kneser-ney"], new_documents=30
    )
    wait_for(Report.objects.filter(state="done").exists)

    for dialogue in dialogues[5:]:
        decisions.accept(dialogue)

    report = wait_for(Report.objects.filter(finding__contains="after 40 documents").first)
    assert model_versions.served_version(group.models.get()) == ModelVersion.objects.get(number=2)
    assert content_of(report).sections[0].wide.startswith("<svg")


def planned(researcher, name, *versions, **options):
    report = launch(name, versions, researcher, options)
    assert run_next("heavy")
    return report, report.steps.filter(kind="measure").order_by("pk")


def test_models_that_share_their_largest_text_are_queued_together_and_the_heaviest_first(researcher, kitchen):
    large = store("large", chats(200, GARDEN))

    _, steps = planned(researcher, "domains", kitchen, large, folds=2, dictionary=[])

    groups = [[step.name for step in group] for _, group in groupby(steps, lambda step: step.job.group)]
    folds = [f"kitchen, {training}, fold {n}" for training in ("Mixed", "Tuned mixture") for n in (1, 2)]
    assert groups[0] == ["kitchen, Out of domain", *folds]
    assert len(groups) == len({step.job.group for step in steps})
    assert sorted(groups[-2:]) == [["kitchen, In domain, fold 1"], ["kitchen, In domain, fold 2"]]


def test_a_command_shares_a_long_experiment_with_another_process(site_env, researcher, kitchen, monkeypatch):
    monkeypatch.setattr(spare_cores, "core_count", lambda: 2)
    report, steps = planned(researcher, "recipes", kitchen, models=["katz"], folds=4)
    assert spare_cores.processes_for(report) == 1

    monkeypatch.setattr(spare_cores, "WEIGHT_WORTH_A_PROCESS", 1)
    assert spare_cores.processes_for(report) == 2
    with spare_cores.working_on(report):
        wait_for(lambda: not steps.filter(job__finished_at=None).exists())
    assert (runs.failures(report), Measurement.objects.count()) == ([], 4)


def test_pages_and_the_list_of_jobs_load_without_numba():
    code = "import django, sys; django.setup(); import turnloom.urls, modeling.tasks; print(*sys.modules)"
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "turnloom.settings"}
    modules = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()
    assert "modeling.views.forms" in modules and "numba" not in modules
