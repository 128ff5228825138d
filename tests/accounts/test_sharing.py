import pytest
from django.contrib.messages import get_messages

from corpora.models import Corpus
from turnloom_core.accounts.models import AuditEntry, Role, User
from turnloom_core.accounts.sharing import SharingForm, change_sharing
from turnloom_core.foundation.errors import UserError


@pytest.fixture
def corpus(researcher):
    return Corpus.objects.create(name="diaries", owner=researcher)


@pytest.fixture
def share(corpus, researcher, client_for):
    """Opens the Share page, and returns a function that saves it with these people ticked."""
    client, address = client_for(researcher), f"{corpus.get_absolute_url()}share/"

    def open_page():
        shown = client.get(address).context["form"]
        sent = {"shown": shown["shown"].value()}
        return lambda *people: client.post(address, sent | {"shared_with": [one.pk for one in people]})

    open_page.text = lambda: client.get(address).text
    return open_page


def test_the_trail_and_the_page_say_who_gained_and_lost_what(corpus, researcher, make_user, share):
    ann, bob = make_user(Role.RESEARCHER, "ann"), make_user(Role.RESEARCHER, "bob")
    share()(ann)
    said = [str(message) for message in get_messages(share()(bob).wsgi_request)]
    assert said[-1] == "Sharing saved. Now shared with bob. No longer shared with ann."
    what = {"kind": "corpus", "id": corpus.pk}
    assert list(AuditEntry.objects.order_by("pk").values_list("actor", "action", "subject", "detail")) == [
        (researcher.pk, "share.add", "diaries", {"person": ann.email, **what}),
        (researcher.pk, "share.add", "diaries", {"person": bob.email, **what}),
        (researcher.pk, "share.remove", "diaries", {"person": ann.email, **what}),
    ]


def test_only_real_changes_are_recorded(corpus, make_user):
    ann, bob = make_user(Role.RESEARCHER), make_user(Role.RESEARCHER)
    assert change_sharing(corpus, add=[ann], remove=[bob], by=None) == ([ann], [])
    assert change_sharing(corpus, add=[ann], by=None) == ([], [])
    assert AuditEntry.objects.count() == 1


def test_people_who_cannot_use_their_share_are_shown_and_can_be_kept_or_dropped(corpus, make_user, share):
    ann, bob = make_user(Role.RESEARCHER, "ann"), make_user(Role.ANNOTATOR, "bob")
    corpus.shared_with.add(ann, bob)
    User.objects.filter(pk=ann.pk).update(is_active=False)
    assert "ann (account disabled)" in share.text()
    assert "bob (now an annotator)" in share.text()
    share()(ann)
    assert list(corpus.shared_with.all()) == [ann]
    assert "bob (now" not in share.text()


def test_an_old_page_does_not_give_back_a_share(corpus, make_user, share):
    ann, bob = make_user(Role.RESEARCHER), make_user(Role.RESEARCHER)
    share()(ann)
    old_page = share()
    share()()
    assert "out of date" in old_page(ann, bob).text
    assert not corpus.shared_with.exists()


def test_a_refusal_after_the_change_undoes_it(corpus, make_user, share, monkeypatch):
    def save_then_refuse(form, save=SharingForm.save):
        save(form)
        raise UserError("Not this one.")

    monkeypatch.setattr(SharingForm, "save", save_then_refuse)
    assert "Not this one." in share()(make_user(Role.RESEARCHER)).text
    assert (corpus.shared_with.count(), AuditEntry.objects.count()) == (0, 0)
