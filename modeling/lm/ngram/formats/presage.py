"""A model as a database for Presage's smoothed n-gram predictor.

Presage wants counts, of its own tokens: lower case, with no sentence marks, and split at every ASCII
punctuation mark, so that "don't" is "don" and "t". A word with an apostrophe would also break its queries.
The counts are those that text drawn from the model would have, once split in that way.
"""

import re
import sqlite3
import string
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from corpora.arrays.files import atomic_write
from corpora.arrays.ragged import ranges, starts_of
from corpora.arrays.threads import slices
from modeling.lm.ngram.assembly import context_numbers
from modeling.lm.ngram.formats.marginals import marginals
from modeling.lm.ngram.model import NgramModel
from modeling.lm.vocabulary import MARKERS
from turnloom_core.foundation.errors import UserError

ORDER = 3  # What Presage's default settings read.
TOTAL = 1_000_000_000  # Presage sums the unigram counts in 32 bits.
_PIECE = re.compile(f"[^{re.escape(string.punctuation)}]+")

NgramTable = tuple[np.ndarray, np.ndarray]  # N-grams, one a row, and their counts.


def write_presage(model: NgramModel, path: str | Path) -> None:
    pieces = _Pieces(model)
    if not pieces.names:
        raise UserError("The model has no word that Presage can read.")
    joint = list(_joint_probabilities(model))
    with atomic_write(path) as draft:
        try:
            with closing(sqlite3.connect(draft)) as database, database:
                database.execute("PRAGMA journal_mode = OFF")
                tables = [pieces.table(joint, order) for order in range(1, ORDER + 1)]
                for ngrams, shares in tables:
                    counts = np.maximum(shares * (TOTAL / tables[0][1].sum()), 1).astype(np.int64)
                    _store(database, pieces.names, ngrams, counts)
        except sqlite3.OperationalError as error:
            raise UserError(f"Cannot write {path}: {error}.") from error


def _joint_probabilities(model: NgramModel) -> Iterator[NgramTable]:
    shares, contexts = marginals(model), np.ones(1)
    for order in range(1, min(model.order, ORDER) + 1):
        # Presage stops if an n-gram outnumbers its context.
        contexts = np.minimum(shares[model.level(order)], contexts[context_numbers(model, order)])
        yield model.ngrams(order), contexts


class _Pieces:
    def __init__(self, model: NgramModel) -> None:
        split = [[] if word in MARKERS else _PIECE.findall(word.lower()) for word in model.vocabulary.words]
        self.names = sorted({piece for word in split for piece in word})
        numbers = {piece: number for number, piece in enumerate(self.names)}
        self.ids = np.array([numbers[piece] for word in split for piece in word], np.int32)
        self.lengths = np.array([len(word) for word in split])
        self.starts = starts_of(self.lengths)

    def table(self, joint: list[NgramTable], order: int) -> NgramTable:
        """Each run of `order` pieces is counted once, under the shortest n-gram of words that covers it."""
        parts = [self._runs(*words, order) for words in joint[:order]]
        ngrams, shares = map(np.concatenate, zip(*parts, strict=True))
        rows = np.lexsort(ngrams.T[::-1])
        firsts = np.flatnonzero(np.diff(ngrams[rows], axis=0, prepend=-1).any(axis=1))
        return ngrams[rows[firsts]], np.add.reduceat(shares[rows], firsts)

    def _runs(self, ngrams: np.ndarray, shares: np.ndarray, order: int) -> NgramTable:
        """The runs that start in an n-gram's first word and end in its last."""
        whole = (self.lengths[ngrams] > 0).all(axis=1)
        ngrams, shares = ngrams[whole], shares[whole]
        lengths = self.lengths[ngrams]
        spelt, totals = self.ids[ranges(self.starts[ngrams].ravel(), lengths.ravel())], lengths.sum(axis=1)
        earliest = np.maximum(totals - lengths[:, -1] - order + 1, 0)
        number = np.maximum(np.minimum(lengths[:, 0], totals - order + 1) - earliest, 0)
        firsts = ranges(starts_of(totals)[:-1] + earliest, number)
        return spelt[firsts[:, None] + np.arange(order)], np.repeat(shares, number)


def _store(database: sqlite3.Connection, names: list[str], ngrams: np.ndarray, counts: np.ndarray) -> None:
    order, spelt = ngrams.shape[1], np.array(names, object)
    columns = [*(f"word_{back}" for back in range(order - 1, 0, -1)), "word"]
    typed = ", ".join(f"{column} TEXT" for column in columns)
    database.execute(f"CREATE TABLE _{order}_gram ({typed}, count INTEGER, UNIQUE({', '.join(columns)}))")
    for part in slices(len(counts), 1 << 16):
        rows = zip(*spelt[ngrams[part].T].tolist(), counts[part].tolist(), strict=True)
        database.executemany(f"INSERT INTO _{order}_gram VALUES ({'?, ' * order}?)", rows)
