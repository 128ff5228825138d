from typing import Any

from django import template

from collection.models import Study
from collection.payments.alerts import alerts_for

register = template.Library()


@register.inclusion_tag("payments/alerts.html")
def study_alerts(study: Study) -> dict[str, Any]:
    return {"study": study, "alerts": alerts_for(study)}
