"""Text as padded batches of sequences, each read from an empty state just as prediction reads it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from modeling.lm.contexts import Stream
from modeling.lm.neural.recurrent.inputs import encode
from modeling.lm.neural.recurrent.network import Network
from modeling.lm.vocabulary import START

# A longer document is trained on in pieces, so that one huge text still fills a batch.
LONGEST_PIECE = 1024
UNROLL = 48  # Words that gradients flow back through.


@dataclass(frozen=True)
class Minibatch:
    """A stretch of a batch. `inputs` is [time, sequence]; the others cover its `real` cells only."""

    inputs: Tensor
    real: Tensor
    histories: Tensor
    targets: Tensor


class Sequences:
    def __init__(self, stream: Stream, network: Network, marks_speakers: bool) -> None:
        openings = np.unique(stream.document_starts)[:-1]
        inputs, histories = encode(stream.ids, stream.speakers, openings, network, marks_speakers)
        self.inputs, self.histories, self.targets = inputs, histories, stream.ids
        starts = np.flatnonzero(inputs == START)
        lengths = np.diff(starts, append=len(inputs))
        pieces = -(-lengths // LONGEST_PIECE)
        owner = np.repeat(np.arange(len(starts)), pieces)
        number = np.arange(len(owner)) - (np.cumsum(pieces) - pieces)[owner]
        self.starts = starts[owner] + lengths[owner] * number // pieces[owner]
        self.lengths = np.diff(self.starts, append=len(inputs))

    def __len__(self) -> int:
        return len(self.inputs)

    def batches(self, words: int, random: np.random.Generator) -> list[np.ndarray]:
        """Groups of pieces of like length, in random order, that give about `words` words a step."""
        # Blurring the lengths keeps a batch from teaching that every utterance ends at the same word.
        order = np.argsort(-self.lengths * random.uniform(1, 1.3, len(self.lengths)))
        groups = []
        while len(order):
            size = max(1, words // min(self.lengths[order[0]], UNROLL))
            groups.append(order[:size])
            order = order[size:]
        return [groups[index] for index in random.permutation(len(groups))]

    def steps(self, batch: np.ndarray, device: torch.device) -> Iterator[Minibatch]:
        lengths = self.lengths[batch]
        for times in np.array_split(np.arange(lengths.max()), -(-lengths.max() // UNROLL)):
            real = times[:, None] < lengths
            places = np.where(real, self.starts[batch] + times[:, None], 0)
            arrays = (
                self.inputs[places],
                np.flatnonzero(real),
                self.histories[places[real]],
                self.targets[places[real]],
            )
            yield Minibatch(*(torch.from_numpy(array.astype(np.int64)).to(device) for array in arrays))
