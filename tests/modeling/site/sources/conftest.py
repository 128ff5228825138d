"""A followed corpus that is shared, and a private one that its models also learn from."""

import pytest

from corpora.models import Corpus
from modeling import tasks
from modeling.retraining import groups
from tests.modeling.site.texts import chats, dialogue, store
from turnloom_core.accounts.models import Role

NAME = "kitchen-kneser-ney"
MODEL = f"/api/v1/models/{NAME}"
SECRET = "zebedee"
QUOTING = "The words that cost most"
# The followed corpus is so small that this text makes its models better, so the gate would keep them.
DIARY = [
    *chats(40, first=100, split="train"),
    *(dialogue(f"entry-{n}", f"my nurse is {SECRET} entry{n}", split="train") for n in range(3)),
]
KITCHEN = [*chats(2, split="train"), *chats(8, first=500, split="dev"), *chats(8, first=600, split="test")]


@pytest.fixture
def colleague(make_user):
    return make_user(Role.RESEARCHER, "Colleague")


@pytest.fixture
def kitchen(researcher, colleague):
    version = store("kitchen", KITCHEN, researcher)
    version.corpus.shared_with.add(colleague)
    return version


@pytest.fixture
def diary(researcher):
    return store("diary", DIARY, researcher)


@pytest.fixture
def settle(run_jobs):
    def let_the_workers_act():
        tasks.watch_corpora.work(None)
        run_jobs()

    return let_the_workers_act


@pytest.fixture
def offered(api_for, client_for):
    """The words that someone gets after "my nurse is", which the API and the playground must agree on."""

    def ask(user):
        typing = {"text": "my nurse is "}, "application/json"
        answers = (
            api_for(user).post(f"{MODEL}/predict", *typing),
            client_for(user).post(f"/playground/{NAME}/", *typing),
        )
        by_api, by_page = (each.json()["words"] if each.status_code == 200 else None for each in answers)
        assert by_api == by_page
        return by_api

    return ask


@pytest.fixture
def group(researcher, colleague, kitchen, diary):
    """With the defaults, so it learns from the private corpus too."""
    followed = groups.follow_corpus(kitchen.corpus, researcher, ["kneser-ney"])
    followed.shared_with.add(colleague)
    return groups.finish(followed)


@pytest.fixture
def borrowed(colleague, kitchen, diary):
    diary.corpus.shared_with.add(colleague)
    return groups.finish(groups.follow_corpus(kitchen.corpus, colleague, ["kneser-ney"]))


def allow(version, allowed=True):
    Corpus.objects.filter(pk=version.corpus_id).update(models_shared=allowed)
