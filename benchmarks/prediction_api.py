"""A request to the prediction API against a request to /healthz, on one real server.

python -m benchmarks.prediction_api DATA/corpora/turk-dialogues DATA/corpora/swda

The first corpus is followed, and the model also learns from the rest. A keyboard types its test documents,
asking at every key until the word is on offer, and sends the whole conversation each time.
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.peers import run
from benchmarks.scratch_site import scratch_site
from turnloom_core.foundation.local_site import local_site

WARMING_WORDS = 50


def words_in_context(name: str) -> Iterator[tuple[list[dict[str, str]], str, str]]:
    """The earlier turns, the turn so far and the next word."""
    from corpora.storage.versions import open_version
    from corpora.versions.sources import find_version

    for document in open_version(find_version(name)).documents():
        history: list[dict[str, str]] = []
        for turn in document.turns if document.split == "test" else []:
            words = [word for utterance in turn.clean for word in utterance.words]
            for place, word in enumerate(words):
                said = [
                    {**t, "speaker": "user" if t["speaker"] == turn.speaker else "partner"} for t in history
                ]
                yield said, "".join(f"{earlier} " for earlier in words[:place]), word
            history.append({"speaker": turn.speaker, "text": " ".join(words)})


def measure(url: str, token: str, model: str, count: int) -> dict[str, list[float]]:
    connection, times = HTTPConnection(urlsplit(url).netloc), defaultdict(list)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def timed(kind: str, *request: object) -> bytes:
        start = time.perf_counter()
        connection.request(*request)
        response = connection.getresponse()
        body = response.read()
        times[kind].append(time.perf_counter() - start)
        assert response.status == 200, body
        return body

    for number, (history, text, word) in enumerate(islice(words_in_context("c0"), WARMING_WORDS + count)):
        if number == WARMING_WORDS:
            times.clear()
        for letters in range(len(word)):
            timed("/healthz", "GET", "/healthz")
            body = json.dumps({"text": text + word[:letters], "history": history}).encode()
            kind = "a further letter" if letters else "a new word"
            if (
                word
                in json.loads(timed(kind, "POST", f"/api/v1/models/{model}/predict", body, headers))["words"]
            ):
                break
    return {**times, "every request": times["a new word"] + times["a further letter"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--recipe", default="adaptive")
    parser.add_argument("--words", type=int, default=2000)
    arguments = parser.parse_args()
    with scratch_site():
        for number, path in enumerate(arguments.corpora):
            run("turnloom", "corpus", "import", path, "--name", f"c{number}")
        run("turnloom", "experiment", "follow", "c0", "--recipe", arguments.recipe)
        from turnloom_core.accounts.models import Role, User
        from turnloom_core.accounts.tokens import create_token

        token = create_token(
            User.objects.create(email="a@example.org", role=Role.ADMIN), "keyboard", prediction_only=True
        )
        with local_site("--no-workers", "--web-processes", "1") as site:
            times = measure(site.url, token, f"c0-{arguments.recipe}", arguments.words)
    print("| request | count | median | mean | mean against /healthz |\n|---|---|---|---|---|")
    for kind, taken in times.items():
        mean, base = statistics.mean(taken), statistics.mean(times["/healthz"])
        print(
            f"| {kind} | {len(taken):,} | {1000 * statistics.median(taken):.2f} ms "
            f"| {1000 * mean:.2f} ms | {mean / base:.1f}× |"
        )


if __name__ == "__main__":
    main()
