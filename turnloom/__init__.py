"""Crowdsource everyday dialogues and turn them into word prediction for AAC.

>>> model = turnloom.train("adaptive", "turk")
>>> turnloom.predict(model, "how are y")
>>> turnloom.evaluate(model, "turk").savings()

The names in __init__.pyi are imported on first use. docs/python.md describes them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
