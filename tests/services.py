"""Private PostgreSQL, Redis and S3 servers on loopback.

`python -m tests.services COMMAND...` runs a command with Turnloom pointed at them.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.waiting import wait_for

BUCKET = "turnloom"
# PostgreSQL refuses to run as root.
POSTGRES_USER = "postgres" if os.geteuid() == 0 else None


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else shutil.which(name)


def installed():
    return bool(postgres_program("initdb") and shutil.which("redis-server"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Server:
    command: list
    port: int
    folder: Path
    user: str | None = None
    stop_signal: int = signal.SIGKILL
    environment: dict | None = None

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(
            self.command, user=self.user, cwd=self.folder, env=self.environment, **quiet
        )
        wait_for(self.answers)

    def answers(self):
        assert self.process.poll() is None, f"{self.command[0]} ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Server):
    def answers(self):
        probe = [postgres_program("pg_isready"), "--quiet", "--host=127.0.0.1", f"--port={self.port}"]
        return super().answers() and subprocess.run(probe).returncode == 0


@dataclass
class Services:
    postgres: Server
    redis: Server
    s3: Server

    @property
    def environment(self):
        return {
            "DATABASE_URL": f"postgres://turnloom@127.0.0.1:{self.postgres.port}/postgres",
            "CELERY_BROKER_URL": f"redis://127.0.0.1:{self.redis.port}/0",
            "TURNLOOM_S3_BUCKET": BUCKET,
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{self.s3.port}",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


def _postgres(folder):
    if POSTGRES_USER:
        shutil.chown(folder, POSTGRES_USER)
    options = ["--username=turnloom", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
    initdb = [postgres_program("initdb"), *options, "data"]
    subprocess.run(initdb, user=POSTGRES_USER, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    port = free_port()
    command = [postgres_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-k", "", "-F", "-p", str(port)]
    # SIGQUIT stops it as a crash would.
    return Postgres(command, port, folder, POSTGRES_USER, signal.SIGQUIT)


@contextmanager
def running_services():
    import boto3

    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, redis, s3 = Path(name), free_port(), free_port()
        services = Services(
            _postgres(folder),
            Server(
                ["redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", ""], redis, folder
            ),
            Server([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(s3)], s3, folder),
        )
        for server in vars(services).values():
            server.start()
            stack.callback(server.stop)
        keys = {
            "aws_access_key_id": "testing",
            "aws_secret_access_key": "testing",
            "region_name": "us-east-1",
        }
        boto3.client("s3", endpoint_url=f"http://127.0.0.1:{s3}", **keys).create_bucket(Bucket=BUCKET)
        yield services


if __name__ == "__main__":
    with running_services() as running:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | running.environment).returncode)
