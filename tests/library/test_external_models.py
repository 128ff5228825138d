"""Model files and Python classes in experiments."""

import pytest

import turnloom
from modeling.running import local_runs, runs
from modeling.running.launching import launch
from tests.modeling.site.conftest import undrawn  # noqa: F401
from tests.modeling.site.texts import chats, store

pytestmark = pytest.mark.usefixtures("undrawn")
PREDICTOR = """
from pathlib import Path

Path("ran").touch()

class Mine:
    def __init__(self):
        self.words = Path("words.txt").read_text().split()

    def predict(self, text, history, count):
        return self.words

class Broken:
    def predict(self, text, history, count):
        return {"": []}[text]
"""


@pytest.fixture
def kitchen(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PREDICTOR)
    (tmp_path / "words.txt").write_text("the")
    return store("kitchen", [*chats(10, split="train"), *chats(30, first=10, split="test")])


def savings(**models):
    return turnloom.run_experiment("recipes", "kitchen", models=models)["keystroke_savings"].tolist()


def test_a_saved_model_gets_its_recipes_figure_unless_it_has_read_the_test_text(kitchen):
    turnloom.save_model(turnloom.train("katz", "kitchen"), "katz.lm")
    trained, saved = savings(Trained="katz", Saved="katz.lm")
    assert saved == trained
    turnloom.save_model(turnloom.train("katz", "kitchen:all"), "katz.lm")
    with pytest.raises(turnloom.UserError, match="trained on this text"):
        savings(Saved="katz.lm")


def test_a_class_is_measured_afresh_in_every_run(kitchen, tmp_path):
    (before,) = savings(Mine="mine.py:Mine")
    (tmp_path / "words.txt").write_text("the thanks")
    assert savings(Mine="mine.py:Mine")[0] > before > 0


@pytest.mark.parametrize("name", ["mine.py:Mine", "mine:Mine", "./mine.py", "model.arpa"])
def test_the_site_takes_no_path_and_no_code(kitchen, researcher, tmp_path, name):
    with pytest.raises(turnloom.UserError, match="only an experiment given to a command"):
        launch("recipes", [kitchen], researcher, {"models": {"Mine": name}})
    assert not (tmp_path / "ran").exists()


def test_no_worker_runs_a_users_code_and_the_site_cannot_resume_it(kitchen, admin, run_jobs, tmp_path):
    report = local_runs.start("recipes", ["kitchen"], {"models": {"Mine": "mine.py:Mine"}})
    assert runs.take_job(report.steps.all())  # The command plans, and is then stopped.
    run_jobs()
    runs.cancel(report, admin)
    report.refresh_from_db()
    with pytest.raises(turnloom.UserError, match="turnloom experiment run"):
        runs.resume(report, admin)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["mine.py:Broken"]}, r"Broken.predict raised KeyError at line 15 of mine.py.$"),
        ({"models": ["mine.py:Path"]}, "not a class with a predict method"),
        ({"models": ["absent.arpa"]}, "there is no file"),
        ({"models": ["kneser"]}, "did you mean kneser-ney"),
        ({"models": ["mine.py:Mine"], "folds": 3}, "for each fold"),
    ],
)
def test_a_failure_names_its_cause_and_quotes_no_text(kitchen, options, message):
    with pytest.raises(turnloom.UserError, match=message):
        turnloom.run_experiment("recipes", "kitchen", **options)
