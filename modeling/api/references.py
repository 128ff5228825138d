"""The corpora that a request names."""

from corpora.models import Corpus, CorpusVersion
from corpora.versions.sources import version_of
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError


def visible_corpus(name: str, user: User) -> Corpus:
    if corpus := Corpus.objects.visible_to(user).filter(name=name).first():
        return corpus
    raise UserError(f"You have no corpus called {name[:200]}.")


def visible_version(reference: str, user: User) -> CorpusVersion:
    """The version that `name` or `name@number` means to this person."""
    name, _, number = reference.partition("@")
    if version := version_of(visible_corpus(name, user), number):
        return version
    raise UserError(f"{name} has no version {number[:20]}." if number else f"{name} has no text at present.")
