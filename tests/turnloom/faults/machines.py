"""A lab's deployment on loopback, with a handle on each thing that can fail."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.services import free_port, running_services
from turnloom_core.foundation.local_site import TURNLOOM, local_site
from turnloom_core.foundation.parent_process import child_environment

LEASE_SECONDS = 5
# Enough to begin a file, and too little to finish it.
ROOM_ON_A_FULL_DISK = 4096


@contextmanager
def small_disk(megabytes=32):
    """A file system of its own, or None where we may not mount one."""
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            yield None
            return
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk, room=ROOM_ON_A_FULL_DISK):
    assert disk.is_mount() and shutil.disk_usage(disk).total < 1 << 30
    over = threading.Event()

    def fill():
        with suppress(OSError):  # Another writer took the room first.
            filler.write(bytes(max(shutil.disk_usage(disk).free - room, 0)))

    def keep_full():
        """A job that ends deletes its scratch files, which would make room for the next."""
        while not over.wait(0.005):
            fill()

    with tempfile.TemporaryFile(dir=disk, buffering=0) as filler, ThreadPoolExecutor(1) as pool:
        fill()
        pool.submit(keep_full)
        try:
            yield
        finally:
            over.set()


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


class Relay:
    """Passes connections on to another loopback port. Stopping it cuts those that are open."""

    def __init__(self, target):
        self.target, self.port = target, free_port()

    def start(self):
        self._sockets = [socket.create_server(("127.0.0.1", self.port))]
        threading.Thread(target=self._accept, args=[self._sockets], daemon=True).start()

    def stop(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self, sockets):
        with suppress(OSError):
            while True:
                ends = sockets[0].accept()[0], socket.create_connection(("127.0.0.1", self.target))
                sockets += ends
                for pair in (ends, ends[::-1]):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    @staticmethod
    def _pass_on(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


class Lab:
    """Each process has a home of its own. All but this one reach S3 through the relay."""

    def __init__(self, stack, disk):
        self._stack, self.disk, self.workers = stack, disk, {}
        self.services = stack.enter_context(running_services())
        self.s3 = Relay(self.services.s3.port)
        self.s3.start()
        stack.callback(self.s3.stop)
        os.environ.update(
            self.services.environment,
            TURNLOOM_HOME=stack.enter_context(tempfile.TemporaryDirectory()),
            TURNLOOM_SECRET_KEY="",
            TURNLOOM_JOB_LEASE_SECONDS=str(LEASE_SECONDS),
        )

    def _own_settings(self):
        return {
            "TURNLOOM_HOME": tempfile.mkdtemp(dir=self.disk),
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{self.s3.port}",
        }

    def start_web(self):
        site = local_site("--no-workers", "--web-processes", "1", env=self._own_settings())
        self.site = self._stack.enter_context(site)

    def start_worker(self, queue):
        command = [*TURNLOOM, "worker", "--queue", queue]
        worker = subprocess.Popen(command, env=child_environment() | self._own_settings())
        self._stack.enter_context(worker)
        self._stack.callback(worker.kill)
        self.workers[worker.pid] = worker

    def kill_worker(self, job):
        worker = self.workers.pop(int(job.worker.rpartition(":")[2]))
        worker.kill()
        worker.wait()

    def kill_web(self):
        """Gunicorn and its workers. `serve`, their parent, starts them again."""
        listing = ["ps", "-o", "pid=", "--ppid", str(self.site.process.pid)]
        os.killpg(int(subprocess.check_output(listing)), signal.SIGKILL)


@contextmanager
def running_lab(disk):
    with ExitStack() as stack:
        yield Lab(stack, disk)
