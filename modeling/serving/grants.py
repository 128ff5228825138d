"""Which served models a person or a token may use."""

from typing import NamedTuple

from django.db import connection
from django.db.models import F, QuerySet

from accounts.models import Role, User
from accounts.tokens import digest
from modeling.models import Build, Follow

# `served_to` and the token's own check in one statement. A keyboard asks at every key, and building this
# with the ORM each time would take longer than the prediction does.
_GRANT = f"""
    SELECT build.file, build.number, build.label, follow.withheld_words
    FROM accounts_apitoken token
    JOIN accounts_user person ON person.id = token.user_id AND person.is_active
    LEFT JOIN modeling_predictor predictor ON predictor.name = %s
    LEFT JOIN modeling_follow follow ON follow.id = predictor.follow_id
    LEFT JOIN modeling_build build ON build.id = predictor.served_id AND build.file <> ''
        AND (person.role = '{Role.ADMIN}' OR person.role = '{Role.RESEARCHER}' AND (
            follow.owner_id = person.id OR person.id IN (
                SELECT user_id FROM modeling_follow_shared_with WHERE follow_id = follow.id)))
        AND NOT EXISTS (
            SELECT 1 FROM modeling_build_versions link
            JOIN corpora_corpusversion source ON source.id = link.corpusversion_id
            WHERE link.build_id = build.id AND source.revoked_at IS NOT NULL)
    WHERE token.digest = %s
"""


class Grant(NamedTuple):
    """What a valid token may use under a name. All are None if no such model is served to it."""

    file: str | None
    number: int | None
    label: str | None
    withheld_words: str | None


def grant_for(secret: str, name: str) -> Grant | None:
    with connection.cursor() as cursor:
        cursor.execute(_GRANT, [name, digest(secret)])
        row = cursor.fetchone()
    return row and Grant(*row)


def served_to(user: User) -> QuerySet[Build]:
    served = Build.objects.usable().filter(predictor__served=F("pk"))
    return served.filter(predictor__follow__in=Follow.objects.visible_to(user)).select_related("predictor")
