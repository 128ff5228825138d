"""A test document as it was typed: each word with the keystrokes that each model left to press."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from corpora.arrays.strings import Strings
from corpora.tokens import FORMAT
from modeling.models import Replay, Report
from modeling.storage import artefacts
from turnloom_core.foundation.files import delete_file, local_path

if TYPE_CHECKING:
    from modeling.experiments.results import Results, Score

MOST_MODELS = 6
MOST_WORDS_SHOWN = 3000


class Word(NamedTuple):
    typed: str  # The letters that were pressed.
    offered: str  # Those that the list supplied.
    keystrokes: int  # 0 for a word that is not counted.
    shade: int  # 0 to 4: how much of it was saved.


@dataclass(frozen=True)
class Typing:
    document: str
    turns: list[tuple[int, list[Word]]]  # Speaker and words.
    characters: int
    keystrokes: int
    words_left_out: int

    @property
    def savings(self) -> float | None:
        return 100 * (1 - self.keystrokes / self.characters) if self.characters else None


class Recording:
    """Reads one document of a stored TokenText. Loading it whole would make a string of every word."""

    def __init__(self, replay: Replay) -> None:
        labels, arrays = FORMAT.read(local_path(replay.text_file))
        self.documents: list[str] = labels["document_ids"]
        letters, self._ids, self._utterances, self._turns, self._documents, self._speakers = arrays[:6]
        self._words = Strings(letters, np.append(0, np.flatnonzero(letters == ord("\n")) + 1))
        self._keystrokes = np.load(local_path(replay.keystrokes_file), mmap_mode="r")

    def typings(self, document: int) -> list[Typing]:
        """One for each model."""
        first, end = self._documents[document : document + 2]
        turns = self._turns[first : end + 1]
        starts = self._utterances[turns[0] : turns[-1] + 1].tolist()
        utterances = [[self._words[word] for word in self._ids[a:b].tolist()] for a, b in pairwise(starts)]
        edges = np.minimum(self._utterances[turns] - starts[0], MOST_WORDS_SHOWN).tolist()
        spans = list(zip(self._speakers[first:end].tolist(), pairwise(edges), strict=True))

        def typing(costs: list[int]) -> Typing:
            words = list(_words(utterances, costs))
            return Typing(
                self.documents[document],
                [(speaker, words[a:b]) for speaker, (a, b) in spans if a < b],
                sum(len(word.typed + word.offered) + 1 for word in words if word.keystrokes),
                sum(costs),
                max(0, len(words) - MOST_WORDS_SHOWN),
            )

        return list(map(typing, self._keystrokes[:, starts[0] : starts[-1]].tolist()))


def record(report: Report, results: "Results") -> list[Replay]:
    """Unsaved rows: for each tested corpus, the best of the scores that share its first score's text."""
    by_version: dict[int, list[Score]] = {}
    for score in results:
        group = by_version.setdefault(score.cells[0].test.version.pk, [])
        if not group or _test_keys(score) == _test_keys(group[0]):
            group.append(score)
    return [_record(report, scores) for scores in by_version.values()]


def replace(report: Report, new: list[Replay]) -> None:
    delete(report.replays.all())
    Replay.objects.bulk_create(new)


def delete(replays: QuerySet[Replay]) -> None:
    files = [name for pair in replays.values_list("text_file", "keystrokes_file") for name in pair]
    replays.delete()
    for name in files:
        transaction.on_commit(partial(delete_file, name))


def _record(report: Report, scores: list["Score"]) -> Replay:
    from modeling.experiments.plan import name_of

    kept = sorted(scores, key=lambda score: -score.savings.value)[:MOST_MODELS]
    costs = np.stack([score.evaluation.keystrokes() * score.evaluation.counted for score in kept])
    differing = [label for label in kept[0].labels if len({s.labels.get(label) for s in kept}) > 1]

    def save_costs(path: Path) -> None:
        with path.open("wb") as file:
            np.save(file, costs.astype(np.min_scalar_type(costs.max())))

    return Replay(
        report=report,
        version=kept[0].cells[0].test.version,
        names=[name_of({k: v for k, v in s.labels.items() if k in differing}) or s.name for s in kept],
        text_file=artefacts.store(kept[0].text.save),
        keystrokes_file=artefacts.store(save_costs),
    )


def _test_keys(score: "Score") -> list[str]:
    return [cell.test.key for cell in score.cells]


def _words(utterances: list[list[str]], costs: list[int]) -> Iterator[Word]:
    remaining = iter(costs)
    for utterance in utterances:
        for place, word in enumerate(utterance, start=1):
            keystrokes, characters = next(remaining), len(word) + 1
            chosen = 0 < keystrokes < characters
            letters = keystrokes - 1 - (place == len(utterance)) if chosen else len(word)
            shade = -(-4 * (characters - keystrokes) // (characters - 1)) if chosen else 0
            yield Word(word[:letters], word[letters:], keystrokes, shade)
