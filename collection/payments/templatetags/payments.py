from typing import Any

from django import template

from collection.models import Study
from collection.payments.needs import needs_of

register = template.Library()


@register.inclusion_tag("payments/needs.html")
def waiting_for_you(study: Study) -> dict[str, Any]:
    return {"study": study, "needs": needs_of(study)}
