"""Weights as safetensors: inside a model file, and in the checkpoint of a training."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from corpora.arrays.files import atomic_write

SECONDS_BETWEEN_SAVES = 30


def pack(tensors: Mapping[str, Tensor]) -> np.ndarray:
    return np.frombuffer(bytearray(save(_plain(tensors))), np.uint8)


def unpack(packed: np.ndarray) -> dict[str, Tensor]:
    return load(packed.tobytes())


class Checkpoint:
    """Its file is named by a hash of the training's inputs, so only the same training resumes from it."""

    def __init__(self, folder: Path | None, identity: object) -> None:
        name = hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
        self.path = folder and folder / f"checkpoint-{name}.safetensors"  # Without a folder, none is kept.
        self.saved_at = time.monotonic()

    def save_if_due(
        self, module: torch.nn.Module, optimisers: Sequence[Any], extra: dict, position: dict
    ) -> None:
        if not self.path or time.monotonic() - self.saved_at < SECONDS_BETWEEN_SAVES:
            return
        tensors = {f"module/{name}": value for name, value in module.state_dict().items()}
        tensors |= {f"extra/{name}": value for name, value in extra.items()}
        for number, optimiser in enumerate(optimisers):
            for parameter, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{number}/{parameter}/{name}": value for name, value in state.items()}
        with atomic_write(self.path) as draft:
            draft.write_bytes(save(_plain(tensors), {"position": json.dumps(position)}))
        self.saved_at = time.monotonic()

    def restore(self, module: torch.nn.Module, optimisers: Sequence[Any]) -> tuple[dict, dict] | None:
        """Load the module and optimisers, and return the `extra` and `position` that were saved with them."""
        if not self.path:
            return None
        try:
            with safe_open(self.path, "pt") as file:
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
                position = json.loads(file.metadata()["position"])
        except (FileNotFoundError, SafetensorError):
            return None
        module.load_state_dict(_under("module/", tensors))
        for number, optimiser in enumerate(optimisers):
            state: dict[int, dict[str, Tensor]] = {}
            for key, value in _under(f"optimiser/{number}/", tensors).items():
                parameter, name = key.split("/")
                state.setdefault(int(parameter), {})[name] = value
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        return _under("extra/", tensors), position

    def remove(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)


def _plain(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    # cuDNN keeps a layer's weights in one buffer, and safetensors refuses tensors that share memory.
    return {name: value.detach().to("cpu", copy=True).contiguous() for name, value in tensors.items()}


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}
