"""The whole loop on a real site with real workers."""

import csv
import json
import re
import zipfile

from playwright.sync_api import expect

from collection.simulation.scripts import SAMPLES
from corpora.models import Corpus
from modeling.models import Report
from modeling.running.launching import compare_models
from tests.conftest import PASSWORD
from tests.waiting import wait_for
from turnloom_core.accounts.people import first_admin_link

DIALOGUES, TURNS = 5, 6


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Email").fill(f"{name}@example.org")
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    click(page, "Create account")
    return page


def invite(admin, role):
    click(admin, "People", "link")
    admin.get_by_label("Role").select_option(role)
    click(admin, "Make a link")
    return admin.get_by_label("Send this link").input_value()


def launch_study(researcher):
    click(researcher, "New study", "link")
    researcher.get_by_label("Name", exact=True).fill("Small talk")
    researcher.get_by_label("Dialogues to collect").fill(str(DIALOGUES))
    researcher.locator("[name=double_review_percent]").fill("0")
    researcher.get_by_text("Lengths, timing").click()
    researcher.locator("[name=check_percent]").fill("0")
    with researcher.expect_navigation():
        researcher.get_by_label("Name", exact=True).press("Enter")
    click(researcher, "Launch")
    return researcher.get_by_label("Link for participants").input_value()


def take_part(page, link, scripts, position):
    """One person gives the turn at `position` to every dialogue; after the last turn, only a judgement."""
    page.goto(link)
    click(page, "Continue")
    click(page, "I agree")
    for script in scripts:
        if position:
            opener = page.locator(".said").first.inner_text()
            script = next(script for script in scripts if script[0] == opener)
            page.get_by_label("Yes, someone might say that").check()
        if position < TURNS:
            page.locator("#text").fill(script[position])
        click(page, "Send")
    expect(page.get_by_role("heading", name="Thank you!")).to_be_visible()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def test_four_kinds_of_user_go_from_an_empty_site_to_a_downloaded_report(site, new_page, assert_accessible):
    with (SAMPLES / "dialogues.tsv").open(encoding="utf-8") as file:
        scripts = [row[2:] for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)][
            1 : DIALOGUES + 1
        ]
    admin = join(new_page(), site.url + first_admin_link(), "admin")
    researcher = join(new_page(), invite(admin, "researcher"), "researcher")
    annotator = join(new_page(), invite(admin, "annotator"), "annotator")
    assert_accessible(admin)
    expect(researcher.get_by_role("heading", name="Create your first study")).to_be_visible()
    assert_accessible(researcher)

    link = launch_study(researcher)
    for position in range(TURNS + 1):
        take_part(new_page(), link, scripts, position)

    annotator.reload()
    click(annotator, "Start reviewing", "link")
    for _ in scripts:
        click(annotator, "Accept A")

    researcher.reload()
    click(researcher, "Make a corpus version")
    researcher.wait_for_url("**/corpora/**")
    corpus_page = researcher.url
    click(researcher, "Train and test")
    expect(researcher.get_by_role("progressbar").first).to_be_visible()
    expect(researcher.locator("main img, main svg").locator("visible=true").first).to_be_visible()
    expect(researcher.get_by_text(re.compile(r"\d% of keystrokes")).first).to_be_visible()

    admin.goto(researcher.url)
    assert "of keystrokes" in download(admin, "Download report").read_text()
    admin.goto(corpus_page)
    click(admin, "Releases", "link")
    click(admin, "Make the release")
    with zipfile.ZipFile(download(admin, re.compile("^Download"))) as release:
        lines = [
            line for name in release.namelist() if name.endswith(".jsonl") for line in release.open(name)
        ]
    documents = list(map(json.loads, lines))
    assert sorted([turn["text"] for turn in document["turns"]] for document in documents) == sorted(scripts)
    assert all(len({turn["author"] for turn in document["turns"]}) == TURNS for document in documents)
    assert sorted(document["split"] for document in documents) == ["dev", "test", "train", "train", "train"]


def test_a_worker_publishes_the_dashboard_of_the_real_turk_dialogues(real_data, site, cli):
    cli("corpus", "import", real_data / "corpora/turk-dialogues/turk-dialogues.txt", "--name", "turk")
    stats = json.loads(cli("corpus", "stats", "turk", "--json").stdout)
    assert (stats["documents"], stats["splits"]) == (1419, {"train": 859, "dev": 280, "test": 280})
    started = compare_models(Corpus.objects.get(), None)
    report = wait_for(Report.objects.filter(pk=started.pk).exclude(state="running").first)
    assert report.state == "done"
    assert re.search(r"saves (49|50)\.\d+% of keystrokes", report.finding)
