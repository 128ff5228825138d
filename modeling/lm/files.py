"""Saving and loading models of any kind, however they are nested."""

from pathlib import Path
from typing import Any

import numpy as np

from corpora.arrays.files import ArrayFormat, pack_words, unpack_words
from modeling.lm import registry
from modeling.lm.model import Model
from modeling.lm.vocabulary import Vocabulary
from turnloom_core.foundation.errors import UserError

FORMAT = ArrayFormat("model", b"TLOOMLM\0", version=1)


def save_model(model: Model, path: str | Path) -> None:
    """A name that ends in .arpa or .arpa.gz asks for an ARPA file."""
    if str(path).lower().endswith((".arpa", ".arpa.gz")):
        from modeling.lm.ngram.formats.arpa_writer import write_arpa

        if model.dictionary:
            raise UserError(f"An ARPA file cannot hold the model's dictionary. Give {path} another ending.")
        write_arpa(model.as_ngram(), path)
        return
    writer = _Writer()
    writer.encode(model)
    FORMAT.write(path, writer.objects, writer.arrays)


def load_model(path: str | Path) -> Model:
    """Open a Turnloom model, without reading it into memory, or read an ARPA file."""
    if not FORMAT.holds(path):
        from modeling.lm.ngram.formats.arpa_reader import read_arpa

        return read_arpa(path)
    entries, arrays = FORMAT.read(path)
    objects: list[Any] = []
    for entry in entries:
        objects.append(_build(entry, objects, arrays))
    return objects[-1]


class _Writer:
    """Lists arrays, vocabularies and models, each once however often it is shared, and after its parts."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[np.ndarray] = []
        # Holding the value keeps its id from passing to another.
        self.listed: dict[int, tuple[int, Any]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | Vocabulary | Model):
            if id(value) not in self.listed:
                self.objects.append(self._entry(value))
                self.listed[id(value)] = (len(self.objects) - 1, value)
            return {"object": self.listed[id(value)][0]}
        if isinstance(value, dict):
            return {"dict": {key: self.encode(item) for key, item in value.items()}}
        if isinstance(value, list | tuple):
            return [self.encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def _entry(self, value: np.ndarray | Vocabulary | Model) -> dict[str, Any]:
        if isinstance(value, Model):
            return {
                "model": registry.kind_of("MODELS", value),
                "state": self.encode(value.state()),
                "dictionary": self.encode(value.dictionary),
                "origin": value.origin,
            }
        if isinstance(value, Vocabulary):
            self.arrays.append(pack_words(value.words))
            return {"vocabulary": len(self.arrays) - 1}
        self.arrays.append(value)
        return {"array": len(self.arrays) - 1}


def _build(entry: dict[str, Any], objects: list[Any], arrays: list[np.ndarray]) -> Any:
    if "array" in entry:
        return arrays[entry["array"]]
    if "vocabulary" in entry:
        return Vocabulary(unpack_words(arrays[entry["vocabulary"]]))
    if entry["model"] not in registry.kinds("MODELS"):
        raise UserError(f"This Turnloom has no model of the kind {entry['model']!r}. Upgrade it.")
    model = registry.find_class("MODELS", entry["model"]).from_state(_decode(entry["state"], objects))
    return model.labelled(_decode(entry["dictionary"], objects), entry["origin"])


def _decode(value: Any, objects: list[Any]) -> Any:
    if isinstance(value, list):
        return [_decode(item, objects) for item in value]
    if not isinstance(value, dict):
        return value
    if "object" in value:
        return objects[value["object"]]
    return {key: _decode(item, objects) for key, item in value["dict"].items()}
