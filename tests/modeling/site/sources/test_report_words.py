"""A report's words are as private as its most private source."""

import pytest

from corpora.erasure.deleting import delete_corpus
from modeling.models import Report
from modeling.reports.publishing import publish
from modeling.retraining import groups
from tests.modeling.site.sources.conftest import QUOTING, allow
from tests.modeling.site.texts import GARDEN, chats, store
from turnloom_core.accounts.models import Role, User
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs.running import run_now

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def sees_words(client_for, api_for):
    def look(user, report):
        address = report.get_absolute_url()
        ways = {
            QUOTING in client_for(user).get(address).text,
            QUOTING in api_for(user).get(f"/api/v1/experiments/{report.pk}").text,
            client_for(user).get(f"{address}replay/").status_code == 200,
        }
        (answer,) = ways
        return answer

    return look


def test_a_reports_words_need_every_source_and_a_permission_opens_no_text(
    group, colleague, kitchen, diary, sees_words, client_for
):
    assert not sees_words(colleague, group.report)
    assert "diary, which you may not read" in client_for(colleague).get(group.report.get_absolute_url()).text

    allow(diary)
    assert sees_words(colleague, group.report)

    allow(kitchen)
    kitchen.corpus.shared_with.clear()
    assert not sees_words(colleague, group.report)


def test_deleting_or_unticking_a_private_source_does_not_open_the_words_that_it_guarded(
    group, run, researcher, colleague, kitchen, diary, sees_words, run_jobs
):
    report = run("comparison", kitchen, diary)
    report.shared_with.add(colleague)

    groups.set_other_corpora(group, [])
    run_now(group.job)
    assert not sees_words(colleague, group.report)
    run_jobs()
    assert sees_words(colleague, group.report)

    delete_corpus(diary.corpus, researcher)
    assert sees_words(researcher, report) and not sees_words(colleague, report)


def test_a_public_link_shows_words_only_while_each_source_is_the_publishers_or_allows_it(
    researcher, admin, kitchen, client, client_for
):
    lent = store("lent", chats(things=GARDEN), admin)
    lent.corpus.shared_with.add(researcher)
    group = groups.finish(groups.follow_corpus(kitchen.corpus, researcher, ["kneser-ney"], []))
    publish(group.report, researcher, with_text=True)
    link = group.report.public_path

    def shows_words():
        (answer,) = {QUOTING in client.get(link).text, client.get(f"{link}replay/").status_code == 200}
        return answer

    assert shows_words()
    groups.set_other_corpora(group, [lent.corpus])
    groups.finish(group)
    assert not shows_words()
    assert "leaving out words" in client_for(researcher).get(f"{group.report.get_absolute_url()}link/").text
    with pytest.raises(UserError, match="learnt from lent"):
        publish(Report.objects.get(), researcher, with_text=True)

    allow(lent)
    assert shows_words()
    User.objects.filter(pk=researcher.pk).update(role=Role.ANNOTATOR)
    assert not shows_words()
