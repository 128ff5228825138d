"""Keystroke savings and perplexity, for any model. No Django.

>>> from modeling.evaluation import Settings, evaluate
>>> evaluate(model, "test.txt", Settings(turns=[2, 4, 6])).savings()
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that reading a result does not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
