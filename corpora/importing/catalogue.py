"""Public corpora that `turnloom corpus get` can fetch."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import httpx

from corpora.provenance import Provenance
from turnloom_core.foundation.errors import UserError

MAX_FILE_BYTES = 50_000_000
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class PublicCorpus:
    folder_url: str
    checksums: dict[str, str]  # SHA-256 by file name
    provenance: Provenance


CATALOGUE = {
    "turk-dialogues": PublicCorpus(
        "https://www.aactext.org/turk/turk/",
        {"turk-dialogues.txt": "7bd80a8a8fe1e3ee91158072b4adc198db691f96196b27acf28ea8335507dafb"},
        Provenance(
            source="Six-turn dialogues written turn by turn on Amazon Mechanical Turk",
            licence="CC BY 4.0 by its web page; CC BY-ND 3.0 by its readme",
            credit="Keith Vertanen (2017)",
            url="https://www.aactext.org/turk/",
        ),
    ),
    "aac-comm": PublicCorpus(
        "https://www.aactext.org/imagine/aac_comm/",
        {
            "sent_train_aac.txt": "ddc0ad61652cec5f4a8b76f1dd63f92fa9d5c1197e0a65f7a13d71873aed91bd",
            "sent_dev_aac.txt": "ea15844416675800787f13767b3ab94d982a656094ee1865692af7947e8ad524",
            "sent_test_aac.txt": "e42988d0a8345bc05499ea49cd79a0bb2518f9670cf6431e51ad58e08114091b",
        },
        Provenance(
            source="Messages that crowd workers imagined typing on an AAC device",
            licence="CC BY 4.0",
            credit="Keith Vertanen and Per Ola Kristensson (2011)",
            url="https://www.aactext.org/imagine/",
        ),
    ),
}


def download(corpus: PublicCorpus, folder: Path, mirror: str | None = None) -> list[Path]:
    """Fetches the corpus's files into `folder`. A mirror must serve the very same bytes."""
    base = (mirror or corpus.folder_url).rstrip("/")
    for name, checksum in corpus.checksums.items():
        content = _fetch(f"{base}/{name}")
        if (found := hashlib.sha256(content).hexdigest()) != checksum:
            raise UserError(
                f"{base}/{name} is not the published file: its SHA-256 is {found}, not {checksum}. "
                "Nothing was imported."
            )
        (folder / name).write_bytes(content)
    return [folder / name for name in corpus.checksums]


def _fetch(url: str) -> bytes:
    content = bytearray()
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS) as response:
            if response.is_error:
                raise UserError(f"Could not download {url}: the server answered {response.status_code}.")
            for piece in response.iter_bytes():
                content += piece
                if len(content) > MAX_FILE_BYTES:
                    raise UserError(f"{url} is far larger than the published file. Nothing was imported.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(
            f"Could not download {url}: {error}. Name another server with --mirror, "
            "or fetch the file yourself and use `turnloom corpus import`."
        ) from error
    return bytes(content)
