"""The folder that holds a site's state. Needs no Django."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    folder = Path(os.environ.get("TURNLOOM_HOME") or user_data_path("turnloom")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
