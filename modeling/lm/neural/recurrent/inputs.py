"""From text to what a network reads: its own few word ids, markers, and hashes of n-gram histories."""

import numpy as np

from modeling.lm.neural.recurrent.network import Network
from modeling.lm.vocabulary import END, START

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def encode(
    ids: np.ndarray, speakers: np.ndarray, openings: np.ndarray, network: Network, marks_speakers: bool
) -> tuple[np.ndarray, np.ndarray]:
    """At each position that has a speaker: the token before it or a marker, and the hashes of its history."""
    inputs, new_speaker = np.append(START, ids)[: len(speakers)], network.words
    if network.settings.reads == "utterance":
        inputs[inputs == END] = START
    elif marks_speakers:  # A change of speaker is read in place of END.
        inputs[1:][speakers[1:] != speakers[:-1]] = new_speaker
    inputs[openings] = START
    opens = np.isin(inputs, [START, END, new_speaker])
    return inputs, _histories(inputs, opens, network.settings.maxent_order)


def _histories(inputs: np.ndarray, opens: np.ndarray, order: int) -> np.ndarray:
    """By position, hashes of the last 1 to `order` - 1 inputs. None reaches into an earlier utterance."""
    hashes = np.zeros((len(inputs), max(order - 1, 0)), np.int32)
    shorter = np.zeros(len(inputs), np.uint64)
    for length in range(hashes.shape[1]):
        before = np.where(opens, np.uint64(length), np.roll(shorter, 1))
        mixed = (before + inputs.astype(np.uint64) + np.uint64(1)) * _MULTIPLIER
        shorter = mixed ^ (mixed >> np.uint64(32))
        hashes[:, length] = shorter >> np.uint64(33)
    return hashes
