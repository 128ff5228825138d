"""Database work from a notebook. Django refuses queries inside an event loop, such as Jupyter's."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The second thread cancels a long call that was interrupted. Neither starts until it is needed.
_threads = ThreadPoolExecutor(2, "turnloom-database")


def outside_event_loop(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The function, run in another thread whenever the caller's has a running event loop."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if _loop_is_running():
            return _threads.submit(function, *args, **kwargs).result()
        return function(*args, **kwargs)

    return call


def _loop_is_running() -> bool:
    try:
        return bool(sys.modules["asyncio"].get_running_loop())  # Importing it would slow every command.
    except (KeyError, RuntimeError):
        return False
