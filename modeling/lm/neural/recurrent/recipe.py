"""The recipe for a recurrent network."""

from typing import Any, Self

import numpy as np
from pydantic import model_validator

from corpora.tokens import TokenText
from modeling.lm.contexts import Stream
from modeling.lm.held_out import sample_of, with_dev
from modeling.lm.neural.extra import require_extra
from modeling.lm.neural.recurrent.model import RecurrentModel
from modeling.lm.neural.recurrent.settings import NetworkSettings
from modeling.lm.recipes import Recipe
from modeling.lm.training import Training
from modeling.lm.vocabulary import END, FIRST_WORD, UNKNOWN, Vocabulary

# Enough to tell one epoch from the next; the full softmax over more would rival the training.
MAX_DEV_WORDS = 30_000


class RecurrentRecipe(Recipe, NetworkSettings):
    on_gpu: dict[str, Any] = {}  # Settings that replace the others where there is a GPU.

    @model_validator(mode="after")
    def _check_gpu_settings(self) -> Self:
        self._settings(on_gpu=True)
        return self

    def _settings(self, on_gpu: bool) -> NetworkSettings:
        own = {name: getattr(self, name) for name in NetworkSettings.model_fields}
        return NetworkSettings(**own | (self.on_gpu if on_gpu else {}))

    def train(self, training: Training) -> RecurrentModel:
        require_extra()
        from modeling.lm.neural.hardware import best_device

        settings = self._settings(on_gpu=best_device().type == "cuda")
        trial = with_dev(training)
        known = _network_vocabulary(trial.pooled, training.vocabulary, settings.most_words)
        # Wrappers train their parts without the held-out text and again with it. One network serves both.
        texts = trial.pooled, trial.dev or trial.pooled
        key = ("network", settings, *(text.fingerprint for text in texts), tuple(known.words), training.seed)
        trained = training.cached(key, lambda: _train_network(settings, known, *texts, training, key))
        vocabulary = training.vocabulary or Vocabulary.of(training.pooled.vocabulary)
        outputs = known.ids(vocabulary.words)
        shares = _shares(outputs, Stream(training.pooled, vocabulary).ids)
        return RecurrentModel(vocabulary, outputs, shares, settings.model_dump(), *trained)


def _network_vocabulary(text: TokenText, allowed: Vocabulary | None, most: int) -> Vocabulary:
    """Words seen once are read as UNKNOWN, which is how the network learns what to do with a new word."""
    counts = text.frequencies()
    ranked = [text.vocabulary[word] for word in np.argsort(-counts, kind="stable")[: (counts > 1).sum()]]
    return Vocabulary.of([word for word in ranked if allowed is None or word in allowed][:most])


def _shares(outputs: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Rare words share by their counts. Words never seen weigh as much together as those seen once."""
    weights = np.bincount(ids, minlength=len(outputs)).astype(float)
    unseen = (weights == 0) & (np.arange(len(outputs)) >= FIRST_WORD)
    unseen[UNKNOWN] = True
    weights[unseen] += ((weights == 1).sum() + 1) / unseen.sum()
    return np.where(outputs == UNKNOWN, weights / weights[outputs == UNKNOWN].sum(), 1).astype(np.float32)


def _marks_speakers(stream: Stream) -> bool:
    """Only if the text shows both a speaker going on and another taking over, as a file never does."""
    inside = np.setdiff1d(np.flatnonzero(stream.ids == END) + 1, stream.document_starts)
    changes = stream.speakers[inside] != stream.speakers[inside - 1]
    return bool(changes.any() and not changes.all())


def _train_network(
    settings: NetworkSettings,
    known: Vocabulary,
    text: TokenText,
    dev: TokenText,
    training: Training,
    key: object,
) -> tuple[bool, np.ndarray, list[float]]:
    from modeling.lm.neural.recurrent.batches import Sequences
    from modeling.lm.neural.recurrent.network import Network
    from modeling.lm.neural.recurrent.training import Trainer
    from modeling.lm.neural.weights import Checkpoint, pack

    streams = Stream(text, known), Stream(sample_of(dev, MAX_DEV_WORDS, training.seed), known)
    network, marks_speakers = Network(len(known), settings), _marks_speakers(streams[0])
    train, held_out = (Sequences(stream, network, marks_speakers) for stream in streams)
    trainer = Trainer(network, train, held_out, training.seed)
    weights = trainer.run(Checkpoint(training.checkpoints, key), training.progress)
    return marks_speakers, pack(weights), trainer.position.dev_perplexities
