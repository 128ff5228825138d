"""Language models behind one interface. No Django.

>>> from modeling.lm import predict, train
>>> predict(train("kneser-ney", "dialogues.txt"), "how are y")
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, since they bring in Numba and pydantic.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
