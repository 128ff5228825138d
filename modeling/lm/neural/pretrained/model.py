"""A pretrained transformer behind the model interface."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from modeling.lm.contexts import Context
from modeling.lm.model import Model, RowFiller
from modeling.lm.neural.extra import require_extra
from modeling.lm.neural.pretrained.lexicon import SubwordLexicon
from modeling.lm.neural.rows import copy_rows
from modeling.lm.vocabulary import Vocabulary
from turnloom_core.foundation.errors import UserError

if TYPE_CHECKING:
    from modeling.lm.neural.pretrained.transformer import Transformer


@dataclass(eq=False, repr=False)
class TransformerModel(Model):
    """Its file names the published weights and holds only what was added to them."""

    vocabulary: Vocabulary
    source: str  # A name on the hub, or a folder.
    commit: str | None  # None for a folder.
    branches: int
    lexicon: SubwordLexicon
    adapters: np.ndarray | None  # The bytes of a safetensors file.
    checksum: int | None = None  # Of a folder's weights, which no commit pins.

    @property
    def uses_all_cores(self) -> bool:
        return True

    @property
    def notes(self) -> list[str]:
        name = self.source if self.commit else Path(self.source).name
        return [f"{name} was pretrained on text from the web. A public test set may have been in it."]

    def describe(self) -> dict[str, Any]:
        return {"pretrained": self.source, "commit": self.commit, "fine_tuned": self.adapters is not None}

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        return partial(copy_rows, self.transformer.rows(context, wanted, self.lexicon, self.branches))

    @property
    def folder(self) -> Path:
        from modeling.lm.neural.pretrained.loading import fetch

        return fetch(self.source, self.commit) if self.commit else Path(self.source)

    @cached_property
    def transformer(self) -> "Transformer":
        require_extra()
        from modeling.lm.neural.pretrained.adapters import merge
        from modeling.lm.neural.pretrained.loading import checksum_of, open_folder
        from modeling.lm.neural.pretrained.prompts import PromptEncoder
        from modeling.lm.neural.pretrained.transformer import Transformer
        from modeling.lm.neural.weights import unpack

        tokeniser, network = open_folder(self.folder)
        if self.checksum is not None and self.checksum != checksum_of(network):
            raise UserError(
                f"The model in {self.source} has changed since this one was made from it. Train again."
            )
        if self.adapters is not None:
            merge(unpack(self.adapters), network)
        return Transformer(network, PromptEncoder(tokeniser))
