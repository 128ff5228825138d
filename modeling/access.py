"""A model, and a report's words, are as private as the most private corpus that they learnt from.

`closed_among` is that rule. It is asked at each request, so nothing has to be told when a share, a role or
a corpus's permission changes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from corpora.models import Corpus
from modeling.models import Build, BuildQuerySet, Follow, Report
from turnloom_core.accounts.models import OwnedQuerySet, User


def closed_among(corpus_ids: Collection[int], readable: QuerySet[Corpus]) -> set[int]:
    """The sources that stand in someone's way: they may not read it, and its models may not be shared."""
    unread = set(corpus_ids) - set(readable.filter(pk__in=corpus_ids).values_list("pk", flat=True))
    return unread and unread - _allowing_shared_models()


def readable_by(user: User | None) -> QuerySet[Corpus]:
    """Deleted corpora too, since deleting one must not change who sees what was made from it."""
    return OwnedQuerySet(Corpus).visible_to(user)


def publishable_by(user: User | None) -> QuerySet[Corpus]:
    """The corpora that `user` can open to everyone, by publishing a report with its text."""
    return readable_by(user) if user is None or user.is_admin else readable_by(user).filter(owner=user)


def _allowing_shared_models() -> set[int]:
    """A corpus that is made from others holds their text, so they must allow it too."""
    pairs = set(Corpus.objects.filter(models_shared=True).values_list("pk", "versions__derived_from__corpus"))
    allowing = {corpus for corpus, _ in pairs}
    while barred := allowing & {corpus for corpus, parent in pairs if parent and parent not in allowing}:
        allowing -= barred
    return allowing


def obstacles(builds: Iterable[Build], user: User | None) -> dict[Build, str]:
    """Why `user` may not use each of these models, for those that they may not.

    A model stops for everyone once its follow may no longer learn from one of its sources. No user, as in
    a command, asks only that.
    """
    follows = {build: build.predictor.follow for build in builds}
    sources: dict[int, dict[int, str]] = defaultdict(dict)
    links = Build.versions.through.objects.filter(build__in=list(follows)).order_by("pk")
    for pk, corpus, name in links.values_list(
        "build", "corpusversion__corpus", "corpusversion__corpus__name"
    ):
        sources[pk][corpus] = name
    others = Follow.others.through.objects.filter(follow__in=set(follows.values()))
    ticked = {*others.values_list("follow", "corpus"), *((f.pk, f.corpus_id) for f in follows.values())}
    corpora = {corpus for own in sources.values() for corpus in own}
    people = {user, *(follow.owner for follow in follows.values())}
    closed = {person: closed_among(corpora, readable_by(person)) if person else set() for person in people}

    found = {}
    for build, follow in follows.items():
        own = sources[build.pk]
        reasons = {
            "no longer ticked": {corpus for corpus in own if (follow.pk, corpus) not in ticked},
            "no longer shared with the models' owner": closed[follow.owner],
            "not shared with you": closed[user],
        }
        for reason, barred in reasons.items():
            if names := [name for corpus, name in own.items() if corpus in barred]:
                verb = "is" if len(names) == 1 else "are"
                found[build] = f"It learnt from {', '.join(names)}, which {verb} {reason}."
                break
    return found


def usable_by(user: User | None, builds: BuildQuerySet) -> list[Build]:
    """Those that may answer `user`, or be downloaded or served by them."""
    intact = list(builds.usable().select_related("predictor__follow__owner"))
    barred = obstacles(intact, user)
    return [build for build in intact if build not in barred]


def closed_sources(report: Report, readable: QuerySet[Corpus]) -> QuerySet[Corpus]:
    closed = closed_among(list(report.versions.values_list("corpus", flat=True)), readable)
    return Corpus._base_manager.filter(pk__in=closed).order_by("name")


def quotable(report: Report, readable: QuerySet[Corpus]) -> QuerySet[Corpus]:
    """The corpora whose words a report may show. A replay also tells which words its models know."""
    return readable.none() if closed_sources(report, readable).exists() else readable
