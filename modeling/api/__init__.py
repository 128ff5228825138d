"""The REST API for experiments, models and prediction."""

from ninja import Router

from modeling.api import experiments, models, prediction, withheld_words

router = Router()
for part in (prediction, models, withheld_words, experiments):
    router.add_router("", part.router)
