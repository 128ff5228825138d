"""A trained recurrent network behind the model interface."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from modeling.lm.contexts import Context
from modeling.lm.model import Model, RowFiller
from modeling.lm.neural.extra import require_extra
from modeling.lm.neural.recurrent.settings import NetworkSettings
from modeling.lm.neural.rows import copy_rows
from modeling.lm.vocabulary import Vocabulary

if TYPE_CHECKING:
    from modeling.lm.neural.recurrent.inference import NetworkRunner


@dataclass(eq=False, repr=False)
class RecurrentModel(Model):
    """The network knows only the commoner words. The others share the probability of its UNKNOWN."""

    vocabulary: Vocabulary
    outputs: np.ndarray  # For each word, its id in the network.
    shares: np.ndarray  # float32: each word's part of its output's probability.
    settings: dict[str, Any]
    marks_speakers: bool
    weights: np.ndarray  # The bytes of a safetensors file.
    dev_perplexities: list[float]

    @property
    def uses_all_cores(self) -> bool:
        return True

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        return partial(copy_rows, self._rows(context, wanted))

    def describe(self) -> dict[str, Any]:
        return {
            "network": self.settings,
            "dev_perplexities": [round(each, 2) for each in self.dev_perplexities],
        }

    def _rows(self, context: Context, wanted: np.ndarray) -> Iterator[np.ndarray]:
        ids = self.outputs[context.known_ids()]
        for block in self._runner.distributions(ids, context.speakers, self.marks_speakers, wanted):
            yield from (row.take(self.outputs) * self.shares for row in block)

    @cached_property
    def _runner(self) -> "NetworkRunner":
        require_extra()
        from modeling.lm.neural.recurrent.inference import NetworkRunner

        return NetworkRunner(int(self.outputs.max()) + 1, NetworkSettings(**self.settings), self.weights)
