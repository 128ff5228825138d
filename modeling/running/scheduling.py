"""Divides cells into jobs, and orders those so that workers repeat little and end together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from modeling.experiments.plan import Cell, digest, name_of

# Weights are in words of training text. They come from timing n-gram models, and are rough for others.
TEST_WORD_WEIGHT = 5
COUNTED_WORD_WEIGHT = 0.1  # In a text that the same recipe has just been trained on.
MIN_WEIGHT = 200_000


class ModelTask(NamedTuple):
    """One model, to be trained and then tested in each of its cells."""

    training_key: str
    name: str
    weight: float
    group: str  # Models of a group share their largest text, which a worker keeps loaded between jobs.


def tasks_for(cells: Sequence[Cell]) -> list[ModelTask]:
    """The heaviest group first, so that light ones fill the gaps at the end."""
    tasks, totals = list(_in_order_of_plan(cells)), defaultdict[str, float](float)
    for task in tasks:
        totals[task.group] += task.weight
    return sorted(tasks, key=lambda task: (-totals[task.group], task.group))


def _in_order_of_plan(cells: Sequence[Cell]) -> Iterator[ModelTask]:
    by_model: dict[str, list[Cell]] = {}
    for cell in cells:
        by_model.setdefault(cell.training_key, []).append(cell)
    parts_of = Counter(test.whole.key for test in {cell.test.key: cell.test for cell in cells}.values())
    counted: set[tuple[str, str]] = set()
    for key, own in by_model.items():
        cell = own[0]
        words = {digest([t.key for t in (text, *cell.held_out_for(text))]): text.words for text in cell.train}
        weight = MIN_WEIGHT + sum(TEST_WORD_WEIGHT * c.test.words / parts_of[c.test.whole.key] for c in own)
        for text, count in words.items():
            weight += count * (COUNTED_WORD_WEIGHT if (text, cell.recipe_key) in counted else 1)
            counted.add((text, cell.recipe_key))
        yield ModelTask(key, _name(own), weight, max(words, key=words.__getitem__, default=key))


def _name(cells: list[Cell]) -> str:
    """The labels that the cells share."""
    labels = {label: value for label, value in cells[0].labels.items() if (label, value) != ("fold", 0)}
    shared = {
        label: value for label, value in labels.items() if all(c.labels.get(label) == value for c in cells)
    }
    return name_of(shared or labels)
