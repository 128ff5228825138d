"""Fetching and opening a Hugging Face model. Only data is read: no code, and no pickles."""

import zlib
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from turnloom_core.foundation.errors import UserError

DATA_FILES = ["*.json", "*.safetensors", "merges.txt", "tokenizer.model"]
OPTIONS = {"trust_remote_code": False, "local_files_only": True}


# Their bars would be drawn over ours each time that a model is opened.
logging.disable_progress_bar()


def fetch(name: str, revision: str | None) -> Path:
    """The folder of a model on the hub. It is named after the commit, and a pinned commit is fetched once."""
    try:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=DATA_FILES, ignore_patterns="*/*")
        )
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise UserError(
            f"Cannot fetch {name} from Hugging Face: {_first_line(error)} Check the name and the network, "
            "or download the model elsewhere and give its `folder` in the recipe."
        ) from error


def open_folder(folder: Path) -> tuple[Any, Any]:
    """The tokeniser, and the network in float32."""
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder} does not hold a Hugging Face model: it has no config.json.")
    try:
        network = AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, **OPTIONS
        )
        tokeniser = AutoTokenizer.from_pretrained(folder, split_special_tokens=True, **OPTIONS)
    except Exception as error:  # Each architecture and file reader has errors of its own.
        raise UserError(
            f"Cannot open the model in {folder}. It must be a causal language model with safetensors weights "
            f"that needs no code of its own, which Turnloom never runs. {_first_line(error)}"
        ) from error
    return tokeniser, network.eval().requires_grad_(False)


def checksum_of(network: Any) -> int:
    checksum = 0
    for weights in network.parameters():
        checksum = zlib.crc32(weights.contiguous().numpy(), checksum)
    return checksum


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."
