"""Gunicorn's configuration."""

import gc

from turnloom_core.foundation.parent_process import SECONDS_TO_STOP, exit_with_parent

wsgi_app = "turnloom.wsgi"
preload_app = True
threads = 4
timeout = 120
# Longer than clients keep an idle connection (Caddy: two minutes), or a request can meet one as it closes.
keepalive = 130
graceful_timeout = SECONDS_TO_STOP - 2
loglevel = "warning"
control_socket_disable = True


def when_ready(server: object) -> None:
    exit_with_parent()
    # The garbage collector need not go through the preloaded code again, nor run several times a request.
    gc.freeze()
    gc.set_threshold(20_000)


def post_worker_init(worker: object) -> None:
    from modeling.cleanup import start_cleanup_thread

    start_cleanup_thread()
