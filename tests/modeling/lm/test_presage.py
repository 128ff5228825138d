import sqlite3
from collections import Counter
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.peers import Presage
from modeling.lm.contexts import Context
from modeling.lm.ngram.formats.marginals import marginals
from modeling.lm.ngram.formats.presage import write_presage
from modeling.lm.vocabulary import END, START
from tests.modeling.lm.samples import CHAT, needs, trained

TEXT = CHAT * 3 + "Rock'n'roll at the Café\n-- ?\n"


@pytest.fixture
def database(tmp_path):
    write_presage(trained(TEXT), tmp_path / "model.db")
    return tmp_path / "model.db"


def counts_in(database):
    with closing(sqlite3.connect(database)) as connection:
        tables = [connection.execute(f"SELECT * FROM _{order}_gram").fetchall() for order in (1, 2, 3)]
    return {tuple(words): count for table in tables for *words, count in table}


def test_the_ngrams_are_those_of_the_text_split_as_presage_splits_it(database):
    lines = [line.lower().replace("'", " ").split() for line in TEXT.splitlines()[:-1]]
    expected = {
        tuple(line[at : at + n]) for line in lines for n in (1, 2, 3) for at in range(len(line) - n + 1)
    }
    assert counts_in(database).keys() == expected


def test_no_count_exceeds_its_contexts_and_the_total_fits_32_bits(database):
    counts = counts_in(database)
    assert all(0 < count <= counts.get(ngram[:-1], 2**31) for ngram, count in counts.items())
    assert sum(count for ngram, count in counts.items() if len(ngram) == 1) < 2**31


def test_a_unigram_model_still_has_the_three_tables_that_presage_reads(tmp_path):
    write_presage(trained("tea", order=1), tmp_path / "model.db")
    assert list(counts_in(tmp_path / "model.db")) == [("tea",)]


@needs("presage_simulator")
def test_presage_predicts_from_the_database_across_contractions(database):
    presage = Presage(database)
    assert presage.predict("How ")[:2] == ["are", "is"]
    assert presage.predict("i do")[0] == "don"
    assert presage.predict("i don'")[0] == "t"
    assert set(presage.predict("I don't ")[:2]) == {"water", "worry"}
    assert presage.predict("at the c") == ["café"]


@pytest.mark.parametrize("recipe", [{"order": 4}, {"kind": "katz", "order": 2}])
def test_marginals_are_the_frequencies_in_text_drawn_from_the_model(recipe):
    model, chance, ids = trained(CHAT * 3, **recipe), np.random.default_rng(0), np.zeros(30_000, np.int32)
    row, context = (
        np.empty((1, len(model.vocabulary)), np.float32),
        Context(model.vocabulary, ids, ids, ids, []),
    )
    fill = model.start(context, np.arange(len(ids)))
    for position, draw in enumerate(chance.random(len(ids)) * 0.99999):
        fill(np.array([position]), row)
        ids[position] = row.cumsum().searchsorted(draw)
    drawn = Counter(pairwise([START, *ids.tolist()]))
    expected = [
        drawn[END if first == START else first, second] / len(ids) for first, second in model.ngrams(2)
    ]
    np.testing.assert_allclose(marginals(model)[model.level(2)], expected, atol=0.004)
