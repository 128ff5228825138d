"""The models that answer live requests. Nothing that is typed is stored or logged."""

from operator import attrgetter
from threading import Lock
from typing import Annotated, Any, Literal

from cachetools import LRUCache, cached
from pydantic import BaseModel, ConfigDict, Field, model_validator

from corpora.models import Corpus, CorpusVersion
from corpora.storage.splits import hash64
from corpora.storage.versions import open_version
from modeling.lm.files import load_model
from modeling.lm.model import Model
from modeling.lm.withheld import withheld_by
from modeling.models import Build
from modeling.personal_details import unmasked_words
from turnloom_core.accounts.models import User
from turnloom_core.foundation.files import local_path

MODELS_KEPT_OPEN = 8
MOST_CHARACTERS = 100_000
OPENING_WORDS = 14


class EarlierTurn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    speaker: Literal["user", "partner"]
    text: str


class Typing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Annotated[str, Field(description="The turn so far. After a space, next words are offered.")]
    history: Annotated[list[EarlierTurn], Field(max_length=2000, description="In order.")] = []
    count: Annotated[int, Field(ge=1, le=100)] = 5
    allow_obscenities: Annotated[
        bool,
        Field(description="Also offer swear words, slurs and the words that the owner has added to them."),
    ] = False

    @model_validator(mode="after")
    def _not_too_long(self) -> "Typing":
        if len(self.text) + sum(len(turn.text) for turn in self.history) > MOST_CHARACTERS:
            raise ValueError(f"send at most {MOST_CHARACTERS:,} characters, leaving out the oldest turns")
        return self

    @property
    def turns(self) -> list[tuple[bool, str]]:
        """The history as models take it."""
        return [(turn.speaker == "partner", turn.text) for turn in self.history]


def words_for(build: Build, request: Typing) -> dict[str, Any]:
    """The words to offer, and the letters at the end of the text that the chosen one replaces."""
    from modeling.lm.prediction import offers

    model, own_words = cached_model(build), build.predictor.follow.withheld_words
    withheld = withheld_by(model, request.allow_obscenities, () if request.allow_obscenities else own_words)
    words, prefix = offers(model, request.text, request.turns, request.count, withheld)
    return {"words": words, "prefix": prefix}


def documents_behind(build: Build, request: Typing, user: User) -> list[dict[str, Any]]:
    """The documents that a topic model weights most. One is named and quoted only if `user` may read it."""
    from modeling.lm.adaptive.topics.documents import leaned_on
    from modeling.lm.typed_text import typed_context

    model = cached_model(build)
    influences = leaned_on(model, typed_context(model, request.text, request.turns)[0], count=4)
    versions = build.versions.select_related("corpus").in_bulk() if influences else {}
    readable = set(Corpus.objects.visible_to(user).filter(versions__in=list(versions)))
    found = []
    for influence in influences:
        source = versions[build.figures["sources"][influence.source]]
        document = {"corpus": source.corpus.name, "share": influence.share}
        if source.corpus in readable:
            document |= {"name": influence.name, "opening": _opening(source, influence.name)}
        found.append(document)
    return found


def _opening(source: CorpusVersion, name: str) -> str:
    files = open_version(source)
    documents = files.documents((files.assignment.ids == hash64(name)).nonzero()[0])
    words = [word for each in documents for turn in each.turns[:OPENING_WORDS] for word in turn.text.split()]
    return " ".join(words[:OPENING_WORDS]) + ("…" if len(words) > OPENING_WORDS else "")


def load_stored(build: Build) -> Model:
    """Loads a version's model, adding to its origin what a file from an earlier release lacks."""
    model = load_model(local_path(build.file))
    origin = dict(model.origin or {})
    if "tokeniser" not in origin:
        origin["tokeniser"] = open_version(build.target).tokeniser.name
    if words := unmasked_words(build):
        origin["private_words"] = words
    return model.labelled(model.dictionary, origin)


@cached(LRUCache(MODELS_KEPT_OPEN), key=attrgetter("file"), lock=Lock())
def cached_model(build: Build) -> Model:
    """A stored file never changes, so its name is a safe key."""
    return load_stored(build)
