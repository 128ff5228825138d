"""Caddy with deploy/Caddyfile, on loopback, with a certificate made here."""

import ipaddress
import json
import os
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.services import Server

CADDYFILE = Path(__file__).parent.parent / "deploy" / "Caddyfile"
HOST = "127.0.0.1"


class Certificate:
    """Self-signed, for the loopback address."""

    def __init__(self, folder):
        self.file, self.key_file = folder / "certificate.pem", folder / "key.pem"
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name.from_rfc4514_string("CN=Turnloom tests")
        certificate = (
            x509.CertificateBuilder()
            .subject_name(name)
            .issuer_name(name)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))]), False)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        self.file.write_bytes(certificate.public_bytes(pem))
        self.key_file.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )

    def for_client(self):
        return ssl.create_default_context(cafile=self.file)

    def for_server(self):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.file, self.key_file)
        return context


@contextmanager
def tls_proxy(folder, certificate, port, upstream_port):
    """Yields the path of Caddy's log."""
    if not shutil.which("caddy"):
        assert not os.environ.get("CI"), "CI must run the proxy tests"
        pytest.skip("install Caddy to run the proxy tests")
    environment = {
        "PATH": os.environ["PATH"],
        "DOMAIN": f"https://{HOST}:{port}",
        "UPSTREAM": f"{HOST}:{upstream_port}",
        **dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(folder)),
    }
    config = _local_config(folder, certificate, environment)
    assert config["admin"]["disabled"]
    (site,) = config["apps"]["http"]["servers"].values()
    assert site["listen"] == [f"{HOST}:{port}"] and site["automatic_https"]["disable"]
    (folder / "caddy.json").write_text(json.dumps(config))
    server = Server(["caddy", "run", "--config", "caddy.json"], port, folder, environment=environment)
    server.start()
    try:
        yield folder / "caddy.log"
    finally:
        server.stop()


def _local_config(folder, certificate, environment):
    """The real file, plus lines that keep Caddy from asking for a certificate or installing one."""
    text = CADDYFILE.read_text()
    for opening, lines in {
        "\n{\n": ["auto_https off", "ocsp_stapling off", "skip_install_trust"],
        "\tlog {\n": [f"output file {folder / 'caddy.log'}"],
        "{$DOMAIN} {\n": [f"bind {HOST}", f"tls {certificate.file} {certificate.key_file}"],
    }.items():
        assert text.count(opening) == 1
        text = text.replace(opening, opening + "".join(f"{line}\n" for line in lines))
    (folder / "Caddyfile").write_text(text)
    adapted = subprocess.run(["caddy", "adapt"], cwd=folder, env=environment, capture_output=True, text=True)
    assert adapted.returncode == 0, adapted.stderr
    return json.loads(adapted.stdout)
