"""Finds a stored model by its name, for commands."""

import re
from typing import TYPE_CHECKING

from modeling.lm.model import Model
from turnloom_core.foundation.console import say
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.startup import open_site

if TYPE_CHECKING:
    from modeling.models import Build


def open_model(reference: str) -> Model:
    """The model that is served under `name`, or the one that `name@number` means."""
    open_site()
    from modeling.access import require_usable
    from modeling.serving.live import load_stored

    build = _find_build(reference)
    require_usable(build)
    if build.label:
        say(f"{build} was trained on {build.label} text.")
    model = load_stored(build)
    if words := build.predictor.follow.withheld_words.split():
        return model.labelled(model.dictionary, {**(model.origin or {}), "withheld_words": words})
    return model


def _find_build(reference: str) -> "Build":
    from modeling.models import Predictor

    name, at, number = reference.partition("@")
    predictor = Predictor.objects.filter(name=name).first() if name.isprintable() else None
    if predictor is None:
        known = ", ".join(Predictor.objects.order_by("name").values_list("name", flat=True)[:30])
        listing = f" The models are: {known}." if known else ""
        raise UserError(f"There is no file or stored model called {name}.{listing}")
    if not at and predictor.served:
        return predictor.served
    if re.fullmatch("[0-9]{1,9}", number) and (build := predictor.builds.filter(number=number).first()):
        return build
    raise UserError(f"{name} has no version {number}." if at else f"No model is served as {name} at present.")
