"""Ends a process when the one that started it is gone, even if that one was killed outright."""

import os
import signal
import threading
import time

from turnloom_core.foundation.home import home

SECONDS_TO_STOP = 5
_VARIABLE = "TURNLOOM_PARENT_PID"


def child_environment() -> dict[str, str]:
    # The home is made absolute, since the child may run in another folder.
    return {**os.environ, "TURNLOOM_HOME": str(home()), _VARIABLE: str(os.getpid())}


def exit_with_parent() -> bool:
    """Does nothing, and returns False, unless the parent passed `child_environment()`."""
    parent = os.environ.pop(_VARIABLE, None)

    def watch() -> None:
        while str(os.getppid()) == parent:
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(SECONDS_TO_STOP)
        os.kill(os.getpid(), signal.SIGKILL)

    if parent:
        threading.Thread(target=watch, daemon=True).start()
    return bool(parent)
