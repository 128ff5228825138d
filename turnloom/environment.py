"""The environment of Turnloom's own processes. The Python library leaves its caller's alone."""

import os


def use_own_settings() -> None:
    # Not a default: another project's value, left in the shell, must not redirect our commands.
    os.environ["DJANGO_SETTINGS_MODULE"] = "turnloom.settings"
    # Pydantic would search every installed package for plugins at each start.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
