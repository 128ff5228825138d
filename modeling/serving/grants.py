"""Which served models a person or a token may use."""

from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from modeling import access
from modeling.models import Build, Follow
from turnloom_core.accounts.models import User
from turnloom_core.accounts.tokens import find_token


class Grant(NamedTuple):
    """What a valid token may use under a name. All are None if no such model is served to it."""

    file: str | None = None
    number: int | None = None
    label: str | None = None
    withheld_words: str | None = None


def grant_for(secret: str, name: str) -> Grant | None:
    token = find_token(secret)
    if token is None:
        return None
    build = served_as(name, token.user)
    if build is None:
        return Grant()
    return Grant(build.file, build.number, build.label, build.predictor.follow.withheld_words)


def served_as(name: str, user: User) -> Build | None:
    return next(iter(_served(user, predictor__name=name)), None)


def served_to(user: User | None, **filters: Any) -> QuerySet[Build]:
    chosen = [build.pk for build in _served(user, **filters)]
    return Build.objects.filter(pk__in=chosen).select_related("predictor")


def _served(user: User | None, **filters: Any) -> list[Build]:
    visible = Follow.objects.visible_to(user)
    served = Build.objects.filter(predictor__served=F("pk"), predictor__follow__in=visible, **filters)
    return access.usable_by(user, served)
