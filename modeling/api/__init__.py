"""The REST API for experiments, models and prediction."""

from ninja import Router

from modeling.api import experiments, models, prediction

router = Router()
for part in (prediction, models, experiments):
    router.add_router("", part.router)
