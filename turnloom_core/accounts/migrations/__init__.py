"""Released migrations are never edited, and the second imports `foundation.home` by that name.

The name is lent only while that migration is imported, since a user may have a `foundation` of their own.
"""

import sys
from importlib import import_module

from turnloom_core.foundation import home

sys.modules["foundation.home"] = home
try:
    import_module(f"{__name__}.0002_signing_key")
finally:
    del sys.modules["foundation.home"]
