import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

log = logging.getLogger(__name__)


def repeat(step: Callable[[], None], seconds: float) -> None:
    """Call `step` in a thread, with this pause, for as long as the process lives."""

    def loop() -> None:
        while True:
            try:
                step()
            except Exception as error:  # The database, broker or storage is away; it will be back.
                log.warning("%s failed: %s", step.__name__, type(error).__name__)
                connection.close()
                time.sleep(1)
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()
