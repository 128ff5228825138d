import csv
import io
import re
import sys
import zipfile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from corpora.models import Corpus
from corpora.storage.versions import load_text
from modeling import tasks
from modeling.experiments.definition import experiment_names
from modeling.models import ModelGroup, Report
from modeling.reports.publishing import content_of, publish
from modeling.reports.replays import ReplayFiles
from modeling.retraining import groups
from tests.modeling.site.texts import chats, store
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.files import stored_names
from turnloom_core.jobs.running import run_now

pytestmark = pytest.mark.usefixtures("undrawn")
QUOTING = "The words that cost most"


@pytest.fixture
def report(run, kitchen, garden):
    return run("comparison", kitchen, garden)


def test_a_report_is_private_until_published_and_shows_text_only_by_choice(
    report, researcher, make_user, client_for, client
):
    owner, address = client_for(researcher), report.get_absolute_url()
    assert QUOTING in owner.get(address).text
    assert client_for(make_user(Role.RESEARCHER)).get(address).status_code == 404

    owner.post(f"{address}link/")
    link = Report.objects.get().public_path
    page = client.get(link).text
    assert report.finding in page and QUOTING not in page and "friend" not in page
    assert client.get(f"{link}replay/").status_code == 404

    owner.post(f"{address}link/", {"with_text": "on"})
    assert QUOTING in client.get(link).text and "friend" in client.get(f"{link}replay/").text

    owner.post(f"{address}link/", {"revoke": ""})
    owner.post(f"{address}link/")
    assert client.get(link).status_code == 404


def test_sharing_a_report_gives_its_figures_but_neither_its_text_nor_its_controls(
    report, make_user, client_for
):
    report.shared_with.add(colleague := make_user(Role.RESEARCHER))
    visitor, address = client_for(colleague), report.get_absolute_url()

    page = visitor.get(address).text

    assert report.finding in page and QUOTING not in page
    assert visitor.get(f"{address}replay/").status_code == 404
    assert {
        visitor.post(f"{address}{act}/").status_code for act in ("link", "cancel", "resume", "delete")
    } == {403}


def test_the_playground_names_and_quotes_only_documents_that_the_visitor_may_read(
    researcher, kitchen, make_user, client_for
):
    group = groups.finish(groups.follow_corpus(kitchen.corpus, researcher, ["document-topic"]))
    group.shared_with.add(colleague := make_user(Role.RESEARCHER))
    Corpus.objects.update(models_shared=True)
    ask = ("/playground/kitchen-document-topic/", {"text": "the colander was "}, "application/json")

    own, lent = (client_for(user).post(*ask).json()["documents"][0] for user in (researcher, colleague))

    assert own["name"].startswith("kettle-") and "colander" in own["opening"]
    assert lent == {"corpus": "kitchen", "share": own["share"]}


def test_only_a_corpus_owner_can_publish_its_text(run, researcher, admin, client_for):
    lent = store("lent", owner=admin)
    lent.corpus.shared_with.add(researcher)
    address = run("comparison", lent).get_absolute_url()

    refusal = client_for(researcher).post(f"{address}link/", {"with_text": "on"})

    assert "Only the owner of lent" in refusal.text and not Report.objects.get().public_key


def test_a_borrowed_corpuss_text_cannot_be_published_while_its_dashboard_is_being_renewed(researcher, admin):
    lent = store("lent", owner=admin)
    lent.corpus.shared_with.add(researcher)
    group = groups.finish(groups.follow_corpus(lent.corpus, researcher, ["kneser-ney"]))
    store("lent", chats(25))
    run_now(groups.request_training(group))

    with pytest.raises(UserError, match="Only the owner of lent"):
        publish(Report.objects.get(state="running"), researcher, with_text=True)


def test_replays_add_up_to_the_reports_keystrokes(report, kitchen):
    replay = report.replays.get()
    recording, rows = (
        ReplayFiles(replay),
        {row["training"]: row for row in content_of(report).results.records},
    )
    for model, name in enumerate(replay.names):
        typed_documents = [
            recording.typed_documents(document)[model] for document in range(recording.text.document_count)
        ]
        turns = [words for typing in typed_documents for _, words in typing.turns]
        # A key for each pressed letter, one for the space or the choice, and the end key after a choice.
        pressed = sum(len(word.typed) + 1 for words in turns for word in words) + sum(
            bool(w[-1].offered) for w in turns
        )
        assert pressed == sum(typing.keystrokes for typing in typed_documents) == rows[name]["keystrokes"]
        assert sum(typing.characters for typing in typed_documents) == rows[name]["characters"]
        shown = [[word.typed + word.offered for word in words] for words in turns]
        assert shown == list(load_text(kitchen, "test").utterances())


def test_downloads_are_for_admins_keep_names_as_text_and_carry_the_label(run, researcher, admin, client_for):
    name = "=1+1 <b>50% & more_"
    report = run(
        "recipes", store(owner=researcher, simulated=True), models={name: "katz", "plain": "kneser-ney"}
    )
    address = f"{report.get_absolute_url()}download"

    files = zipfile.ZipFile(io.BytesIO(client_for(admin).get(f"{address}.zip").getvalue()))

    page, slug = files.read("index.html").decode(), content_of(report).sections[0].slug
    assert "&lt;b&gt;50%" in page and "uses simulated text" in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|srcset|href)="([^"]*)', page))
    row = next(csv.DictReader(io.StringIO(files.read("results.csv").decode())))
    assert (row["model"], row["text"]) == (f"'{name}", "simulated")
    latex = client_for(admin).get(f"{address}/{slug}.tex").getvalue()
    assert (
        latex == files.read(f"tables/{slug}.tex") and rb"\textless{}b\textgreater{}50\% \& more\_ &" in latex
    )
    assert f"figures/{slug}.svg" in files.namelist()
    assert {
        client_for(researcher).get(f"{address}{end}").status_code for end in (".html", f"/{slug}.csv")
    } == {403}


def test_every_experiment_has_a_form(researcher, kitchen, client_for):
    pages = [client_for(researcher).get(f"/reports/new/{name}/") for name in experiment_names()]
    assert all(page.status_code == 200 and "kitchen" in page.text for page in pages)


def test_the_form_composes_recipes_and_keeps_what_was_typed_after_a_mistake(
    researcher, kitchen, client_for, run_jobs
):
    form = {"target": kitchen.corpus_id, "recipes": ["katz"], "turns": "1, 3", "window": "2"}
    own = '[models.bigram]\nextends = "kneser-ney"\norder = {}'

    refused = client_for(researcher).post("/reports/new/recipes/", {**form, "more": own.format(99)})
    client_for(researcher).post("/reports/new/recipes/", {**form, "more": own.format(2)})
    run_jobs()

    assert "less than or equal to 6" in refused.text and "order = 99" in refused.text
    content = content_of(Report.objects.get())
    assert [row["model"] for row in content.results.records] == ["katz", "bigram"]
    assert "list of 2, counting all words of turns 1 and 3" in dict(content.method)["Typing"]


def test_the_follow_form_leaves_made_up_text_unticked(researcher, kitchen, garden, client_for):
    store("rehearsal", chats(first=90), researcher, simulated=True)
    browser = client_for(researcher)

    ticked = re.findall(r'name="others"[^>]*checked>\s*([\w ()]+)', browser.get("/models/new/").text)
    browser.post(
        "/models/new/", {"target": kitchen.corpus_id, "others": [garden.corpus_id], "recipes": ["katz"]}
    )

    assert ticked == ["garden", "kitchen"]
    assert groups.sources_of(ModelGroup.objects.get()) == [kitchen, garden]


def test_a_corpus_can_join_models_that_already_follow_another(
    researcher, kitchen, garden, make_user, client_for
):
    group = groups.follow_corpus(kitchen.corpus, researcher, ["katz"], others=[])
    private = store("private", chats(first=90), make_user("researcher"))
    browser, address = client_for(researcher), f"{group.get_absolute_url()}corpora/"
    assert group.get_absolute_url() in browser.get(f"/models/new/?corpus={kitchen.corpus_id}").text
    assert group.get_absolute_url() not in browser.get(f"/models/new/?corpus={garden.corpus_id}").text

    assert "is not shared with the models" in browser.post(address, {"others": [private.corpus_id]}).text
    assert not group.others.exists()
    browser.post(address, {"others": [garden.corpus_id]})

    assert set(group.tried.all()) == {kitchen, garden}


def test_a_network_is_refused_at_once_where_it_could_not_be_served(
    researcher, kitchen, client_for, monkeypatch
):
    monkeypatch.setitem(sys.modules, "torch", None)
    page = client_for(researcher).post("/models/new/", {"target": kitchen.corpus_id, "recipes": ["rnn"]})
    assert "EXTRAS=neural" in page.text and not ModelGroup.objects.exists()


def test_parts_of_speech_are_added_once_the_corpus_is_tagged(report, kitchen, run_jobs):
    from corpora.tagging.chunks import tag_now

    assert "once kitchen@1 is tagged" in content_of(report).notes[0]
    tag_now(kitchen)
    tasks.watch_corpora.work(None)
    run_jobs()

    report.refresh_from_db()
    assert content_of(report).notes == [] and report.awaits_tags is None
    assert not report.steps.filter(kind="measure").exists()


def test_deleting_a_report_deletes_its_replay(report, researcher, client_for, committing):
    replay = report.replays.get()
    with committing():
        client_for(researcher).post(f"{report.get_absolute_url()}delete/")
    assert replay.text_file not in set(stored_names("modeling")) and not Report.objects.exists()


def test_lists_take_no_more_queries_for_more_rows(researcher, kitchen, client_for, run_jobs):
    browser, counts = client_for(researcher), []
    for recipe in ("kneser-ney", "katz"):
        groups.follow_corpus(kitchen.corpus, researcher, [recipe])
        run_jobs()
        with CaptureQueriesContext(connection) as queries:
            assert {browser.get(path).status_code for path in ("/reports/", "/models/", "/playground/")} == {
                200
            }
        counts.append(len(queries))
    assert counts[0] == counts[1]
