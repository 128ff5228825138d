"""A worker keeps a run's plan between jobs, because the run's cells share most of their texts."""

from operator import attrgetter
from threading import Lock

from cachetools import LRUCache, cached

from modeling.experiments.designs import Design, Plan
from modeling.models import Report


@cached(LRUCache(1), key=attrgetter("pk", "started_at"), lock=Lock())
def plan_of(report: Report) -> Plan:
    return Plan(Design.model_validate_json(report.design), list(report.versions.select_related("corpus")))
