"""Tagging against `nlp.pipe` of the whole spaCy pipeline in one process, on the same sentences.

python -m benchmarks.tagging DATA/corpora/turk-dialogues DATA/corpora/bbc-news DATA/corpora/sbcsae
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path

import spacy

from corpora.cleaning import Cleaner
from corpora.documents import Utterance
from corpora.formats import read
from corpora.pipelines import DEFAULT_PIPELINE
from corpora.tagging.tagger import tag_utterances, word_tags


def sentences_of(path: Path, most_words: int) -> list[Utterance]:
    """Distinct ones, so that Turnloom gains nothing here from tagging a repeated sentence once."""
    cleaner, found, words = Cleaner(), {}, 0
    with read([path]) as documents:
        for document in documents:
            for utterance in cleaner.clean(document).utterances():
                if found.setdefault(utterance.text, utterance) is utterance:
                    words += len(utterance.words)
            if words >= most_words:
                break
    return list(found.values())


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of CPU time in this process and its children."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def compare(path: Path, most_words: int, nlp: spacy.Language) -> str:
    utterances = sentences_of(path, most_words)
    docs, ours = [], []
    peer_wall, peer_cpu = timed(lambda: docs.extend(nlp.pipe(utterance.text for utterance in utterances)))
    wall, cpu = timed(lambda: ours.extend(tag_utterances(utterances)))
    theirs = map(word_tags, docs, utterances)
    same = [a == b for pair in zip(ours, theirs, strict=True) for a, b in zip(*pair, strict=True)]
    words = len(same)
    return (
        f"| {path.name} | {words:,} | {words / peer_wall:,.0f} | {words / wall:,.0f} "
        f"| {peer_wall / wall:.1f}× | {peer_cpu / cpu:.1f}× | {sum(same) / words:.3%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--words", type=int, default=50_000, help="of each corpus")
    arguments = parser.parse_args()
    nlp = spacy.load(DEFAULT_PIPELINE)
    # Both sides load their pipeline and run once before the clock starts.
    nlp("Ready.")
    tag_utterances([Utterance("Ready.", ["ready"])])
    print("| corpus | words | spaCy, words/s | Turnloom, words/s | ratio | by CPU time | same tags |")
    print("|---|---|---|---|---|---|---|")
    for path in arguments.corpora:
        print(compare(path, arguments.words, nlp), flush=True)


if __name__ == "__main__":
    main()
