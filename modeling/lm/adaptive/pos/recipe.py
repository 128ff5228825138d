"""Trains a part-of-speech model from tagged text."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from modeling.lm.adaptive.pos.cache import CacheSettings, Weighting
from modeling.lm.adaptive.pos.derivation import learn_rules
from modeling.lm.adaptive.pos.model import PosModel
from modeling.lm.adaptive.pos.suffixes import learn_endings
from modeling.lm.adaptive.sparse import Sparse, count_pairs, entries, from_entries
from modeling.lm.contexts import Stream
from modeling.lm.model import Model
from modeling.lm.recipes import Recipe
from modeling.lm.training import Training
from modeling.lm.vocabulary import END, FIRST_WORD, UNKNOWN, Vocabulary
from turnloom_core.foundation.errors import UserError

# Words seen this often or less stand in for unknown words.
RARE_COUNT = 5
# The transition table's size is the cube of this. Rarer tags, which are odd contractions, are merged.
MAX_TAGS = 100


class PosRecipe(Recipe):
    tunes_on_dev: ClassVar[bool] = False

    tag_order: Literal[2, 3] = 3
    cache: Weighting | None = None
    weight: float = Field(0.5, ge=0, lt=1)
    initial_wins: float = Field(20, gt=0)
    decay: float = Field(1, gt=0, le=1)
    derive_forms: bool = False

    @model_validator(mode="after")
    def _no_unused_setting(self) -> Self:
        changed = self.model_dump(exclude_defaults=True).keys()
        if not self.cache and (idle := changed & {"weight", "initial_wins", "decay", "derive_forms"}):
            raise ValueError(f'{min(idle)} needs a cache: add cache = "wins"')
        if self.cache == "fixed" and (idle := changed & {"initial_wins", "decay"}):
            raise ValueError(
                f'{min(idle)} needs cache = "wins" or "wins-by-tag": fixed weights count no wins'
            )
        return self

    @property
    def needs_tags(self) -> bool:
        return True

    def train(self, training: Training) -> Model:
        text = training.pooled
        if text.tags is None:
            raise UserError("A part-of-speech model needs tagged text. Tag the corpus, then train again.")
        vocabulary = training.vocabulary or Vocabulary.of(text.vocabulary)
        stream = Stream(text, vocabulary)
        tags, word_tags = _commonest_tags(text.tags, text.tag_names)
        tag_ids = np.full(len(stream.ids), END, np.int32)
        tag_ids[stream.is_word] = word_tags
        shares = np.bincount(tag_ids, minlength=len(tags)) / len(tag_ids)
        words, seen_tags, _ = entries(count_pairs(text.ids, word_tags, len(text.vocabulary)))
        rare = text.frequencies()[words] <= RARE_COUNT
        spellings = [text.vocabulary[word] for word in words[rare].tolist()]
        return PosModel(
            vocabulary,
            tags,
            np.maximum(shares, 1e-12),
            _transitions(tag_ids, shares, self.tag_order),
            _emissions(stream.ids, tag_ids, len(vocabulary)),
            *learn_endings(spellings, seen_tags[rare].tolist(), len(tags)),
            self.cache
            and CacheSettings(
                weighting=self.cache, weight=self.weight, initial_wins=self.initial_wins, decay=self.decay
            ),
            learn_rules(text) if self.derive_forms else {},
        )


def _commonest_tags(ids: np.ndarray, names: list[str]) -> tuple[Vocabulary, np.ndarray]:
    counts = np.bincount(ids, minlength=len(names))
    kept = set(np.argsort(-counts, kind="stable")[:MAX_TAGS].tolist())
    lumped = [name if number in kept else "other" for number, name in enumerate(names)]
    tags = Vocabulary.of(name for name, count in zip(lumped, counts, strict=True) if count)
    return tags, tags.ids(lumped)[ids]


def _transitions(tags: np.ndarray, shares: np.ndarray, order: int) -> np.ndarray:
    """Witten-Bell interpolation. END also stands for the start of an utterance."""
    size, last = len(shares), np.roll(tags, 1)
    older = np.where(last == END, END, np.roll(tags, 2))
    trigrams = np.bincount((older * size + last) * size + tags, minlength=size**3).reshape(size, size, size)
    probabilities = shares
    for counts in [trigrams.sum(axis=0), trigrams][: order - 1]:
        kinds = np.maximum(1, np.count_nonzero(counts, axis=-1, keepdims=True))
        probabilities = (counts + kinds * probabilities) / (counts.sum(axis=-1, keepdims=True) + kinds)
    return np.broadcast_to(probabilities, trigrams.shape).astype(np.float32, order="C")


def _emissions(ids: np.ndarray, tags: np.ndarray, vocabulary_size: int) -> Sparse:
    """Relative frequencies. Words of a fixed vocabulary that training lacks share a pseudo-count of one."""
    words, seen_tags, counts = entries(count_pairs(ids, tags, vocabulary_size))
    missing = np.setdiff1d(np.append(UNKNOWN, np.arange(FIRST_WORD, vocabulary_size)), words)
    most_open = FIRST_WORD + np.argmax(np.bincount(seen_tags)[FIRST_WORD:])
    words, seen_tags = np.append(words, missing), np.append(seen_tags, np.full(len(missing), most_open))
    counts = np.append(counts, np.ones(len(missing)) / max(1, len(missing)))
    return from_entries(words, seen_tags, counts / np.bincount(seen_tags, counts)[seen_tags], vocabulary_size)
