import os

import numpy as np
import pytest

from corpora.arrays.files import atomic_write
from corpora.tokens import TokenText
from modeling.lm.files import load_model, save_model
from modeling.lm.recipes import load_recipe
from modeling.lm.training import Training
from tests.modeling.lm.samples import CHAT, all_rows, babble, trained
from turnloom_core.foundation.errors import UserError


@pytest.fixture
def saved(tmp_path):
    save_model(trained(CHAT, dictionary=["zebra"]), tmp_path / "model")
    return tmp_path / "model"


def test_a_model_is_mapped_from_its_file_with_its_dictionary_and_origin(saved):
    model, again = trained(CHAT, dictionary=["zebra"]), load_model(saved)
    np.testing.assert_array_equal(all_rows(again, CHAT), all_rows(model, CHAT))
    assert (again.dictionary, again.origin) == (model.dictionary, model.origin)
    assert not again.probs.flags.owndata


def test_nested_models_come_back_sharing_their_vocabulary(tmp_path):
    sources = [TokenText.parse(babble(60, seed)) for seed in (1, 2)]
    model = Training(sources, dev=TokenText.parse(babble(20))).train(load_recipe("mixed-domain"))
    save_model(model, tmp_path / "model")
    again = load_model(tmp_path / "model")
    np.testing.assert_array_equal(all_rows(again, babble(5)), all_rows(model, babble(5)))
    assert [part.vocabulary is again.vocabulary for part in again.parts()] == [True] * len(model.parts())


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda data: data[:-70], "incomplete or damaged"),
        (lambda data: data[:10], "incomplete or damaged"),
        (lambda data: data[:40] + b"x" + data[41:], "incomplete or damaged"),
        (lambda data: data[:8] + b"\x09" + data[9:], "version 9 of the model format"),
        (lambda data: b"", "neither a Turnloom model nor an ARPA file"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(saved, harm, message):
    saved.write_bytes(harm(saved.read_bytes()))
    with pytest.raises(UserError, match=message):
        load_model(saved)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved):
    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt), atomic_write(saved) as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_an_open_model_outlives_the_replacing_of_its_file(saved):
    model = load_model(saved)
    save_model(trained("other words"), saved)
    np.testing.assert_array_equal(all_rows(model, CHAT), all_rows(trained(CHAT), CHAT))


def test_a_link_or_a_pipe_is_written_through_rather_than_replaced(saved, tmp_path):
    (tmp_path / "link").symlink_to(saved)
    save_model(trained("tea"), tmp_path / "link")
    assert load_model(saved).vocabulary.real_words == ["tea"]
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        save_model(trained("tea"), tmp_path / "pipe")
        assert pipe.read() == saved.read_bytes()
