import random

import pytest

from modeling.experiments.designs import Design, Plan
from modeling.running import runs
from modeling.running.launching import launch
from tests.modeling.partner.dialogues import dialogue as lines_of
from tests.modeling.site.conftest import undrawn  # noqa: F401
from tests.modeling.site.texts import dialogue, store

pytestmark = pytest.mark.usefixtures("undrawn")
TINY = {"units": 8, "epochs": 1}


@pytest.fixture
def corpora(researcher):
    chance = random.Random(0)

    def corpus(name, count, turns):
        lines = ([f"{line} {name}" for line in lines_of(chance).splitlines()][:turns] for _ in range(count))
        return store(name, [dialogue(f"{name}{n}", *each) for n, each in enumerate(lines)], researcher)

    return [corpus("chats", 20, 4), corpus("posts", 30, 1), corpus("films", 20, 4)]


def tables(report):
    assert runs.failures(report) == []
    return {
        section["title"]: [dict(zip(section["headings"], row, strict=True)) for row in section["rows"]]
        for section in report.content["panels"]
    }


def test_neural_gives_each_row_of_table_3_over_one_vocabulary(torch, corpora, researcher):
    (rows,) = tables(runs.finish(launch("neural", corpora[:2], researcher, TINY))).values()
    perplexities = {row["Model"]: row["Perplexity"] for row in rows}
    assert len(perplexities) == 7 and len({row["Unknown %"] for row in rows}) == 1
    assert perplexities["+ dialogue network"] < perplexities["+ unigram cache"]


def test_partner_context_reports_the_partners_share_errors_and_the_keyword(hub_folders, corpora, researcher):
    model = {"kind": "transformer", "folder": ".", "english_words": 0, "fine_tuning": {"epochs": 0}}
    options = TINY | {"error_rates": [0, 1], "pretrained_recipe": model}
    report = runs.finish(launch("partner-context", corpora, researcher, options, folder=hub_folders["llama"]))
    owed, decay, two_sided, errors, keyword = tables(report).values()
    assert "without the partner's turns" in report.finding
    assert any("test set may have been in it" in note for note in report.content["notes"])
    assert decay[0]["Pretrained"] == owed[-1]["Savings %"]
    perplexities = {row["Model"]: row["Perplexity"] for row in two_sided}
    assert errors[0]["Network"] == perplexities["Network, with partner"] != errors[1]["Network"]
    assert {row["Network, no partner"] for row in errors} == {perplexities["Network, no partner"]}
    assert len(keyword) == 6


@pytest.mark.parametrize(("count", "dialogues", "pool"), [(3, [3], [2]), (2, [1], [2]), (1, [1], [1])])
def test_other_dialogues_train_the_two_sided_models_and_other_text_the_rest(corpora, count, dialogues, pool):
    plan = Plan(Design.of("partner-context", corpora[:count], {}, None), corpora)
    recipes = {cell.labels["model"]: cell.recipe for cell in plan.cells if cell.labels["part"] == "two-sided"}
    assert list(recipes["Network, with partner"].base.sources) == dialogues
    assert list(recipes["Best one-sided model"].models[0].sources) == pool
