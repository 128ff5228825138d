"""Reads the `text` file form as numbered words."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.arrays.files import open_binary
from corpora.encodings import decode
from corpora.tokeniser import PLAIN_FILE

# Line ends are numbered along with the words. Other toolkits' files mark where each sentence starts and ends.
_LINE_END = b"\0"
_NOT_WORDS = (_LINE_END, b"<s>", b"</s>")
_CONTROLS = bytes(range(ord(" "))).replace(b"\n", b"")
_CONTROLS_TO_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


class Lines(NamedTuple):
    words: list[str]  # Each once, in order of first use.
    ids: np.ndarray  # int32, into `words`.
    lengths: np.ndarray  # The number of words on each line.


def read_text(path: str | Path) -> str:
    with open_binary(path) as file:
        return decode(file.read(), path)


def split_lines(text: str) -> Lines:
    """The words that `PLAIN_FILE.words` gives. pyarrow numbers them twice as fast as a dict."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = PLAIN_FILE.normalise(text)
    for space in "\x85\u1680\u2028\u2029":  # Normalising has replaced the other spaces beyond ASCII.
        text = text.replace(space, " ")
    data = text.encode(errors="replace").translate(_CONTROLS_TO_SPACES).replace(b"\n", b" %b " % _LINE_END)
    data = b" ".join([*_NOT_WORDS, data, _LINE_END])  # Put first, they get the first numbers.
    # Made from buffers, since pyarrow's usual conversions import pandas, which takes longer than the work.
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    whole = pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(data))
    pool = pa.system_memory_pool()  # The default pool would hold on to the memory all through training.
    tokens = pc.ascii_split_whitespace(whole, memory_pool=pool).values
    encoded = pc.dictionary_encode(tokens, memory_pool=pool)
    ids = np.from_dlpack(encoded.indices) - len(_NOT_WORDS)
    ids = ids[(ids >= 0) | (ids == -len(_NOT_WORDS))]
    lengths = np.diff(np.flatnonzero(ids < 0)) - 1
    return Lines(encoded.dictionary.to_pylist()[len(_NOT_WORDS) :], ids[ids >= 0], lengths)
