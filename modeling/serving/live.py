"""The models that answer live requests. Nothing that is typed is stored or logged."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from corpora.models import Corpus, CorpusVersion
from corpora.versions.splits import key_of
from corpora.versions.store import open_version
from modeling.models import Build
from modeling.serving.details import load_build
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError

if TYPE_CHECKING:
    from modeling.lm.model import Model

MODELS_KEPT_OPEN = 8
MOST_CHARACTERS = 100_000
OPENING_WORDS = 14

_opened: set[str] = set()


class Turn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    speaker: Literal["user", "partner"]
    text: str


class Typing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Annotated[str, Field(description="The turn so far. After a space, next words are offered.")]
    history: Annotated[list[Turn], Field(max_length=2000, description="The earlier turns, in order.")] = []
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


def words_for(file: str, typing: Typing, withheld_words: str = "") -> dict[str, Any]:
    """The words to offer, and the letters at the end of the text that the chosen one replaces."""
    from modeling.lm.prediction import offers
    from modeling.lm.withheld import withheld_by

    model = _open(file)
    withheld = withheld_by(
        model, typing.allow_obscenities, () if typing.allow_obscenities else withheld_words
    )
    words, prefix = offers(model, typing.text, typing.turns, typing.count, withheld)
    return {"words": words, "prefix": prefix}


def documents_behind(build: Build, typing: Typing, user: User) -> list[dict[str, Any]]:
    """What a topic model is leaning on. A document is named and quoted only if `user` may read it."""
    from modeling.lm.adaptive.topics.documents import leaned_on
    from modeling.lm.typed_text import typed_context

    model = _open(build.file)
    influences = leaned_on(model, typed_context(model, typing.text, typing.turns)[0], count=4)
    versions = build.versions.select_related("corpus").in_bulk() if influences else {}
    readable = set(Corpus.objects.visible_to(user).filter(versions__in=list(versions)))
    found = []
    for influence in influences:
        version = versions[build.figures["sources"][influence.source]]
        document = {"corpus": version.corpus.name, "share": influence.share}
        if version.corpus in readable:
            document |= {"name": influence.name, "opening": _opening(version, influence.name)}
        found.append(document)
    return found


def _opening(version: CorpusVersion, name: str) -> str:
    files = open_version(version)
    documents = files.documents((files.placement.ids == key_of(name)).nonzero()[0])
    words = [word for each in documents for turn in each.turns[:OPENING_WORDS] for word in turn.text.split()]
    return " ".join(words[:OPENING_WORDS]) + ("…" if len(words) > OPENING_WORDS else "")


def close_deleted() -> None:
    """An open model keeps its words in memory, and its deleted file on the disk."""
    if _opened and Build.objects.usable().filter(file__in=list(_opened)).count() < len(_opened):
        _opened.clear()
        _open.cache_clear()


@lru_cache(maxsize=MODELS_KEPT_OPEN)
def _open(file: str) -> "Model":
    """A stored file never changes, so a newly served model is simply another name."""
    if (build := Build.objects.filter(file=file).first()) is None:
        raise UserError("This model has just been replaced. Try again.")
    model = load_build(build)
    _opened.add(file)
    return model
