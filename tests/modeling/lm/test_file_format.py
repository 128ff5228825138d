"""Version 1 of the model file. Never remake model_files_v1.zip: Turnloom 0.1.0 wrote it.

It holds a tiny model of each kind, trained on text from `adaptive.samples.written`, and what each predicted.
Its transformer is a made-up entry that names no real weights.
"""

import json
import pkgutil
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pytest

from corpora.tokens import TokenText
from modeling.lm.file_format import FORMAT, MODELS, PATHS, SIGNALS
from modeling.lm.files import load_model, save_model
from modeling.lm.ngram.model import NgramModel
from modeling.lm.prediction import predict
from turnloom_core.foundation.errors import UserError

with zipfile.ZipFile(Path(__file__).with_name("model_files_v1.zip")) as archive:
    FILES = {name: archive.read(name) for name in archive.namelist()}
EXPECTED = json.loads(FILES.pop("expected.json"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_released_file_predicts_as_it_did(folder, name):
    if name == "recurrent":
        pytest.importorskip("transformers", reason="needs the neural extra")
    model, expected = load_model(folder / f"{name}.lm"), EXPECTED["models"][name]
    found = model.probabilities(TokenText.parse(EXPECTED["text"]))
    assert found.tolist() == pytest.approx(expected["probabilities"], rel=1e-3)
    assert predict(model, EXPECTED["typed"]) == expected["words"]


def test_a_released_transformer_opens_with_its_lexicon(folder):
    model = load_model(folder / "transformer.lm")
    assert model.describe() == {"pretrained": "example/tiny", "commit": "0" * 40, "fine_tuned": False}
    row = model.lexicon.row(np.array([0.75, 0.25, 0], np.float32), {}, len(model.vocabulary))
    assert row[model.vocabulary.ids(["no", "yes"])].tolist() == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("name", FILES)
def test_a_released_file_is_written_again_with_the_same_keys_and_arrays(folder, name, tmp_path):
    save_model(load_model(folder / name), tmp_path / name)
    np.testing.assert_equal(FORMAT.read(tmp_path / name), FORMAT.read(folder / name))


def test_every_released_kind_is_in_the_files_and_still_has_a_schema(folder):
    entries = [entry for name in FILES for entry in FORMAT.read(folder / name)[0] if "model" in entry]
    kinds = {entry["model"] for entry in entries}
    signals = {kind for entry in entries for kind, _ in entry["state"]["dict"].get("signals", [])}
    assert (len(kinds), len(signals)) == (13, 5)  # All that 0.1.0 had. Later kinds are not in its files.
    assert kinds <= MODELS.keys() and signals <= SIGNALS.keys()


@pytest.mark.parametrize("schema", [*MODELS.values(), *SIGNALS.values(), PATHS], ids=lambda each: each.path)
def test_every_field_of_a_stored_class_has_a_key(schema):
    assert set(schema.attributes.values()) == {
        each.name for each in fields(pkgutil.resolve_name(schema.path))
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda entry: entry.update(model="future"), "no model of the kind 'future'"),
        (lambda entry: entry["state"]["dict"].update(future=1), "holds 'future'"),
    ],
)
def test_a_later_versions_kind_or_key_asks_for_an_upgrade(folder, tmp_path, change, message):
    entries, arrays = FORMAT.read(folder / "kneser-ney.lm")
    change(entries[-1])
    FORMAT.write(tmp_path / "later.lm", entries, arrays)
    with pytest.raises(UserError, match=message):
        load_model(tmp_path / "later.lm")


def test_training_hashes_are_kept_and_a_released_file_has_none(folder, tmp_path):
    model = load_model(folder / "kneser-ney.lm")
    assert model.training_hashes is None
    model.training_hashes = np.array([3, 2**39], np.uint64)
    save_model(model, tmp_path / "model")
    assert load_model(tmp_path / "model").training_hashes.tolist() == [3, 2**39]


def test_a_class_without_a_schema_is_not_saved(folder, tmp_path):
    @dataclass(eq=False)
    class Mine(NgramModel):
        pass

    stored = MODELS["ngram"].dump(load_model(folder / "kneser-ney.lm"))
    with pytest.raises(UserError, match="no place for a Mine"):
        save_model(Mine(**stored), tmp_path / "model")
