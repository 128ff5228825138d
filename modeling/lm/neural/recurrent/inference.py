"""Running a trained network over a document."""

from collections.abc import Iterator

import numpy as np
import torch

from modeling.lm.neural.hardware import best_device
from modeling.lm.neural.prefix_cache import PrefixCache
from modeling.lm.neural.recurrent.inputs import encode
from modeling.lm.neural.recurrent.network import Network, State
from modeling.lm.neural.recurrent.settings import NetworkSettings
from modeling.lm.neural.weights import unpack
from modeling.lm.runs import runs
from modeling.lm.vocabulary import START

STRETCH = 256  # Words read, and rows made, at once.
CONVERSATIONS = 64


class NetworkRunner:
    def __init__(self, words: int, settings: NetworkSettings, weights: np.ndarray) -> None:
        self.device = best_device()
        self.network = Network(words, settings)
        self.network.load_state_dict(unpack(weights))
        self.network.to(self.device).requires_grad_(False).eval()
        self.recent: PrefixCache[State] = PrefixCache(CONVERSATIONS)

    def distributions(
        self, ids: np.ndarray, speakers: np.ndarray, marks_speakers: bool, wanted: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Blocks of rows, a row for each wanted position. The state is emptied at each START."""
        inputs, histories = encode(ids, speakers, np.zeros(1, int), self.network, marks_speakers)
        starts = np.flatnonzero(inputs == START)
        owners = starts[np.searchsorted(starts, wanted, side="right") - 1]
        for start, some in runs(owners):
            positions = wanted[some]
            span = slice(start, positions[-1] + 1)
            yield from self._sequence(inputs[span], histories[span], positions - start)

    def _sequence(
        self, inputs: np.ndarray, histories: np.ndarray, wanted: np.ndarray
    ) -> Iterator[np.ndarray]:
        matches = self.recent.matches(inputs[: wanted[0]])
        usable = [(length, state) for shared, length, state in matches if shared == length]
        read, state = max(usable, key=lambda match: match[0], default=(0, None))
        for first in range(read, len(inputs), STRETCH):
            end = min(first + STRETCH, len(inputs))
            outputs, state = self.network(self._tensor(inputs[first:end, None]), state)
            if end == len(inputs):
                self.recent.keep(inputs, state)
            here = wanted[np.searchsorted(wanted, first) : np.searchsorted(wanted, end)]
            scores = self.network.scores(
                outputs[self._tensor(here - first), 0], self._tensor(histories[here])
            )
            scores[:, START] = -torch.inf
            yield scores.softmax(1).cpu().numpy()

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values.astype(np.int64)).to(self.device)
