"""The recipe for a pretrained transformer."""

from pathlib import Path

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from corpora.tokens import TokenText, fold
from modeling.lm.contexts import Stream
from modeling.lm.held_out import sample_of, with_dev
from modeling.lm.neural.extra import require_extra
from modeling.lm.neural.pretrained.lexicon import SubwordLexicon
from modeling.lm.neural.pretrained.model import TransformerModel
from modeling.lm.neural.pretrained.prompts import PromptEncoder
from modeling.lm.neural.pretrained.settings import FineTuning
from modeling.lm.recipes import Recipe, local_path
from modeling.lm.training import Training
from modeling.lm.vocabulary import Vocabulary
from modeling.lm.word_lists import english_words

RAREST = 1e-9  # The frequency of a word that neither the training text nor wordfreq has.


class TransformerRecipe(Recipe):
    name: str = Field("HuggingFaceTB/SmolLM2-135M", pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")
    revision: str | None = None
    folder: str | None = None  # In place of `name`.
    english_words: int = Field(60_000, ge=0)  # The commonest, which join the training text's words.
    branches: int = Field(8, ge=0, le=64)  # The most first tokens whose continuations are scored.
    fine_tuning: FineTuning = FineTuning()

    @field_validator("folder")
    @classmethod
    def _resolve_folder(cls, folder: str | None, info: ValidationInfo) -> str | None:
        return folder and str(local_path(folder, info).resolve())

    def train(self, training: Training) -> TransformerModel:
        require_extra()
        from modeling.lm.neural.pretrained.loading import checksum_of, fetch, open_folder
        from modeling.lm.neural.pretrained.transformer import Transformer

        training.progress(0, 1, f"Opening {self.folder or self.name}")
        folder = Path(self.folder) if self.folder else fetch(self.name, self.revision)
        tokeniser, network = open_folder(folder)
        prompts, checksum = PromptEncoder(tokeniser), checksum_of(network) if self.folder else None
        Transformer(network, prompts).check()
        vocabulary = training.vocabulary or self._vocabulary(training.pooled)
        frequencies = _frequencies(vocabulary, training.sources[0])
        lexicon = SubwordLexicon.build(prompts, vocabulary, frequencies, network.config.vocab_size)
        del network  # Fine-tuning opens its own, and the two need not be in memory together.
        source, commit = (self.folder, None) if self.folder else (self.name, folder.name)
        adapters = self._adapters(folder, prompts, training)
        return TransformerModel(vocabulary, source, commit, self.branches, lexicon, adapters, checksum)

    def _vocabulary(self, text: TokenText) -> Vocabulary:
        own = set(map(fold, text.vocabulary))
        added = [word for word in english_words()[: self.english_words] if word not in own]
        return Vocabulary.of(text.vocabulary + added)

    def _adapters(self, folder: Path, prompts: PromptEncoder, training: Training) -> np.ndarray | None:
        from modeling.lm.neural.pretrained.fine_tuning import fine_tune
        from modeling.lm.neural.pretrained.loading import open_folder
        from modeling.lm.neural.weights import pack

        # Mixtures train their parts without the held-out text and again with it. One fine-tuning serves both.
        text = sample_of(with_dev(training).sources[0], self.fine_tuning.most_words, training.seed)
        if not (self.fine_tuning.epochs and text.word_count):
            return None
        contexts = (each for each in Stream(text, Vocabulary.of(text.vocabulary)).contexts() if len(each.ids))
        key = ("adapters", folder, self.fine_tuning, text.fingerprint, training.seed)
        return training.cached(
            key,
            lambda: pack(
                fine_tune(open_folder(folder)[1], prompts, contexts, self.fine_tuning, training, key)
            ),
        )


def _frequencies(vocabulary: Vocabulary, target: TokenText) -> np.ndarray:
    """Half from the target text and half from English at large."""
    from wordfreq import get_frequency_dict

    english = get_frequency_dict("en")
    own = np.bincount(vocabulary.ids(target.vocabulary), target.frequencies(), len(vocabulary))
    return own / max(1, target.word_count) + [english.get(word, RAREST) for word in vocabulary.folded]
