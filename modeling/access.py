"""A model, and a report's words, are as private as the most private corpus that they learnt from.

The rule is checked at each request, so a change to a share, a role or a corpus takes effect at once. Building
its queries costs more than running them, so they are cached. Run each with `.all()`, which reads afresh.
"""

from collections.abc import Collection, Iterable
from enum import StrEnum, auto
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from corpora.models import Corpus
from modeling.models import ModelGroup, ModelVersion, Report
from turnloom_core.accounts.models import OwnedQuerySet, User
from turnloom_core.foundation.errors import UserError

UNSHARED_WITH_OWNER = "no longer shared with the models' owner"
# The versions chosen to answer under their names, whoever may use them. Filter it before use.
SERVED = ModelVersion.objects.filter(model__served=F("pk")).select_related("model__group__owner")


class Unusable(StrEnum):
    WITHDRAWN = auto()
    PRUNED = auto()
    STOPPED = auto()  # Its file is intact, so it works again if its sources are shared or ticked again.


class Obstacle(NamedTuple):
    state: Unusable
    reason: str = ""  # For a stopped model, a sentence that names the corpora.


def readable_by(user: User | None) -> QuerySet[Corpus]:
    """Includes deleted corpora, because deleting one must not change who sees what was made from it."""
    return OwnedQuerySet(Corpus).visible_to(user)


def publishable_by(user: User | None) -> QuerySet[Corpus]:
    """The corpora that `user` can open to everyone, by publishing a report with its text."""
    return readable_by(user) if user is None or user.is_admin else readable_by(user).filter(owner=user)


def closed_among(corpus_ids: Collection[int], readable: QuerySet[Corpus]) -> set[int]:
    """The corpora that keep a person from using a model, given the corpora that the person may read."""
    readable_ids = readable.filter(pk__in=corpus_ids).values_list("pk", flat=True)
    return _not_sharing_models(set(corpus_ids).difference(readable_ids))


def _not_sharing_models(corpus_ids: set[int]) -> set[int]:
    """A corpus that is derived from others holds their text, so they must allow shared models too."""
    if not corpus_ids:
        return corpus_ids
    pairs = set(Corpus.objects.filter(models_shared=True).values_list("pk", "versions__derived_from__corpus"))
    allowing = {corpus for corpus, _ in pairs}
    while barred := allowing & {corpus for corpus, parent in pairs if parent and parent not in allowing}:
        allowing -= barred
    return corpus_ids - allowing


def closed_sources(report: Report, readable: QuerySet[Corpus]) -> QuerySet[Corpus]:
    closed = closed_among(list(report.versions.values_list("corpus", flat=True)), readable)
    return Corpus._base_manager.filter(pk__in=closed).order_by("name")


def obstacles(model_versions: Iterable[ModelVersion], user: User | None) -> dict[ModelVersion, Obstacle]:
    """The model versions that `user` may not use, each with the reason. A command has no user.

    A version stops for everyone once its group may no longer learn from one of its sources. A keyboard asks
    this at every key, so it is one query, and more only if a source is unreadable.
    """
    owners = {version: version.model.group.owner for version in model_versions}
    people = {person for person in (user, *owners.values()) if person}
    sources = _sources_query(tuple(version.pk for version in owners), people).all()
    closed: dict[User | None, set[int]] = {None: set()}
    for person in people:
        closed[person] = _not_sharing_models({s["corpus"] for s in sources if not s[f"reads_{person.pk}"]})
    found = {}
    for version, owner in owners.items():
        own = [source for source in sources if source["modelversion"] == version.pk]
        if any(source["revoked_at"] and not source["deleted"] for source in own):
            found[version] = Obstacle(Unusable.WITHDRAWN)
        elif not version.file or any(source["deleted"] for source in own):
            found[version] = Obstacle(Unusable.PRUNED)
        elif obstacle := (
            _stopped([s["name"] for s in own if not s["ticked"]], "no longer ticked")
            or _stopped([s["name"] for s in own if s["corpus"] in closed[owner]], UNSHARED_WITH_OWNER)
            or _stopped([s["name"] for s in own if s["corpus"] in closed[user]], "not shared with you")
        ):
            found[version] = obstacle
    return found


@cached(LRUCache(1000), key=lambda ids, people: (ids, *((p.pk, p.role) for p in people)), lock=Lock())
def _sources_query(model_version_ids: tuple[int, ...], people: set[User]) -> QuerySet:
    ticks = ModelGroup.others.through.objects.filter(modelgroup=OuterRef("group"), corpus=OuterRef("corpus"))
    links: Any = ModelVersion.versions.through.objects.filter(modelversion__in=model_version_ids)
    links = links.annotate(corpus=F("corpusversion__corpus"), group=F("modelversion__model__group"))
    return links.order_by("pk").values(
        "modelversion",
        "corpus",
        name=F("corpusversion__corpus__name"),
        revoked_at=F("corpusversion__revoked_at"),
        deleted=F("corpusversion__deleted"),
        ticked=Q(corpus=F("modelversion__model__group__corpus")) | Exists(ticks),
        **{f"reads_{person.pk}": Q(corpus__in=readable_by(person).values("pk")) for person in people},
    )


def _stopped(corpora: list[str], why: str) -> Obstacle | None:
    reason = f"It learnt from {', '.join(corpora)}, which {'are' if corpora[1:] else 'is'} {why}."
    return Obstacle(Unusable.STOPPED, reason) if corpora else None


def require_usable(version: ModelVersion, user: User | None = None) -> None:
    if obstacle := obstacles([version], user).get(version):
        if obstacle.state == Unusable.STOPPED:
            raise UserError(f"{version} cannot be used. {obstacle.reason}")
        raise UserError(f"{version} has been pruned, or was trained on text that has since been withdrawn.")


def served_to(user: User | None, **filters: str | int) -> list[ModelVersion]:
    """The served versions that may answer `user`, among those that match the filters."""
    served = _served_query(user, tuple(filters.items())).all()
    barred = obstacles(served, user)
    return [version for version in served if version not in barred]


@cached(LRUCache(1000), key=lambda user, filters: (user and (user.pk, user.role), filters), lock=Lock())
def _served_query(user: User | None, filters: tuple[tuple[str, str | int], ...]) -> QuerySet[ModelVersion]:
    return SERVED.filter(model__group__in=ModelGroup.objects.visible_to(user), **dict(filters))
