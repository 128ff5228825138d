"""From text to what a network reads: its own few word ids, markers, and hashes of n-gram histories."""

from dataclasses import dataclass

import numpy as np

from modeling.lm.vocabulary import END, START

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class InputEncoder:
    words: int  # The size of the network's vocabulary.
    by_utterance: bool
    marks_speakers: bool  # Then a change of speaker is read as the id `words`, in place of END.

    def inputs(self, ids: np.ndarray, speakers: np.ndarray, openings: np.ndarray) -> np.ndarray:
        """The input at each position that has a speaker: the token before it, or a marker."""
        inputs = np.append(START, ids)[: len(speakers)]
        if self.by_utterance:
            inputs[inputs == END] = START
        elif self.marks_speakers:
            inputs[1:][speakers[1:] != speakers[:-1]] = self.words
        inputs[openings] = START
        return inputs

    def histories(self, inputs: np.ndarray, order: int) -> np.ndarray:
        """By position, hashes of the last 1 to `order` - 1 inputs. None reaches into an earlier utterance."""
        opens = np.isin(inputs, [START, END, self.words])
        hashes = np.zeros((len(inputs), max(order - 1, 0)), np.int32)
        shorter = np.zeros(len(inputs), np.uint64)
        for length in range(hashes.shape[1]):
            before = np.where(opens, np.uint64(length), np.roll(shorter, 1))
            mixed = (before + inputs.astype(np.uint64) + np.uint64(1)) * _MULTIPLIER
            shorter = mixed ^ (mixed >> np.uint64(32))
            hashes[:, length] = shorter >> np.uint64(33)
        return hashes
