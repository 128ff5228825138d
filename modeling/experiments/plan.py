"""The texts and cells of an experiment. They only describe work, and their hashes are its cache keys."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from django.conf import settings

from corpora.models import CorpusVersion
from corpora.personal_details import RULES_VERSION
from modeling.evaluation.folds import FOLDS, inside_fold, outside_fold
from modeling.evaluation.settings import Settings
from modeling.evaluation.signature import MEASURES_VERSION
from modeling.lm import leaks
from modeling.lm.recipes import Recipe
from turnloom_core.foundation.errors import UserError

# Trnka and McCoy cross-validate every corpus but their two of over a million words.
SMALL_CORPUS_WORDS = 1_000_000
# Another release may count differently, so it measures everything again.
RELEASE = f"{settings.RELEASE}, measures {MEASURES_VERSION}"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def name_of(labels: Mapping[str, Any]) -> str:
    """As in "turk, Mixed, fold 3"."""
    words = (
        value if isinstance(value, str) else f"{label.replace('_', ' ')} {value}"
        for label, value in labels.items()
    )
    return ", ".join(words)


@dataclass(frozen=True)
class DeferredCall:
    """A module-level function and its further arguments: JSON values, tuples, recipes and Texts."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()

    @property
    def key(self) -> list[Any]:
        return [f"{self.function.__module__}.{self.function.__qualname__}", _key_of(self.arguments)]

    def texts(self) -> Iterator["TextSpec"]:
        for argument in self.arguments:
            items = argument if isinstance(argument, tuple) else (argument,)
            yield from (item for item in items if isinstance(item, TextSpec))


@dataclass(frozen=True)
class TextSpec:
    """A split of a corpus version, or all of it, and the steps that narrow or change it."""

    version: CorpusVersion
    split: str | None = None
    steps: tuple[DeferredCall, ...] = ()

    def then(self, function: Callable[..., Any], *arguments: Any) -> "TextSpec":
        """The text that `function(token_text, *arguments)` returns. A TextSpec among them arrives loaded."""
        return replace(self, steps=(*self.steps, DeferredCall(function, arguments)))

    @property
    def whole(self) -> "TextSpec":
        return TextSpec(self.version, self.split)

    @property
    def words(self) -> int:
        """Before its steps."""
        return self.version.split_words[self.split] if self.split else self.version.words

    @cached_property
    def key(self) -> str:
        steps = [step.key for step in self.steps]
        content = [self.version.content_hash, RULES_VERSION, self.version.corpus.pipeline]
        return digest([*content, self.split, steps])

    def versions(self) -> set[CorpusVersion]:
        return {self.version}.union(*(text.versions() for step in self.steps for text in step.texts()))


class Fold(NamedTuple):
    number: int  # From 1; 0 stands for the corpus's own splits.
    train: TextSpec
    dev: TextSpec | None  # Without it, a recipe that tunes holds out some of its training text.
    test: TextSpec


@dataclass(frozen=True)
class Dataset:
    """A corpus version, as a plan sees it."""

    version: CorpusVersion

    @property
    def name(self) -> str:
        return self.version.corpus.name

    @property
    def train(self) -> TextSpec:
        return self._filled("train")

    @property
    def dev(self) -> TextSpec | None:
        return TextSpec(self.version, "dev") if self.version.split_words["dev"] else None

    @property
    def test(self) -> TextSpec:
        return self._filled("test")

    def holdout(self) -> Fold:
        return Fold(0, self.train, self.dev, self.test)

    def folds(self, count: int = FOLDS, seed: int = 0) -> list[Fold]:
        """Cross-validation over the whole of a small corpus; the own splits of a large one."""
        if self.version.words >= SMALL_CORPUS_WORDS or count < 2:
            return [self.holdout()]
        if self.version.documents < 2:
            raise UserError(f"{self.name} is a single document, so none of it can be held out for testing.")
        count, whole = min(count, self.version.documents), TextSpec(self.version)
        return [
            Fold(
                index + 1,
                whole.then(outside_fold, index, count, seed),
                None,
                whole.then(inside_fold, index, count, seed),
            )
            for index in range(count)
        ]

    def _filled(self, split: str) -> TextSpec:
        if not self.version.split_words[split]:
            raise UserError(f"{self.name} has no text in its {split} split. It needs more documents.")
        return TextSpec(self.version, split)


@dataclass(frozen=True, eq=False)
class Cell:
    """One model, tested on one text. Cells that differ only in the label "fold" make one score."""

    labels: Mapping[str, str | float]
    recipe: Recipe
    train: Sequence[TextSpec]  # The first is the target domain, unless `dev` says otherwise.
    test: TextSpec
    dev: TextSpec | None = None
    settings: Settings = field(default_factory=Settings)
    # Every word of these texts is the model's vocabulary, so that perplexities compare.
    vocabulary: Sequence[TextSpec] = ()
    # `function(runner, *arguments) -> Outcome`, for a cell that is more than training and testing once.
    measure: DeferredCall | None = None
    seed: int = 0
    keep_shared: bool = False  # Leave other corpora's copies of the held-out text in the training text.

    @property
    def held_out(self) -> tuple[TextSpec, ...]:
        """For a fold this is its whole corpus, so that all folds share the other corpora's counts."""
        return tuple(dict.fromkeys(text.whole for text in (self.test, self.dev) if text))

    def held_out_for(self, text: TextSpec) -> tuple[TextSpec, ...]:
        """The held-out texts whose copies are dropped from `text`: those of other corpora."""
        return () if self.keep_shared else leaks.of_other_corpora(text, self.held_out)

    @cached_property
    def recipe_key(self) -> str:
        return self.recipe.fingerprint

    @cached_property
    def training_key(self) -> str:
        """Equal for cells that share a trained model."""
        train = [(text, self.held_out_for(text)) for text in self.train]
        dev = self.dev if self.recipe.uses_dev else None
        return digest([RELEASE, _key_of((self.recipe_key, train, dev, self.vocabulary, self.seed))])

    @cached_property
    def signature(self) -> str:
        """Equal for cells that give the same counts, whatever experiment they are in."""
        return digest([self.training_key, _key_of((self.test, self.settings, self.measure))])

    def versions(self) -> set[CorpusVersion]:
        texts = [*self.train, self.test, *self.held_out, *self.vocabulary]
        texts += self.measure.texts() if self.measure else []
        return set().union(*(text.versions() for text in texts))


def _key_of(value: Any) -> Any:
    if isinstance(value, TextSpec | DeferredCall):
        return value.key
    if isinstance(value, Recipe):
        return value.fingerprint
    if isinstance(value, Settings):
        return value.summary()
    return [_key_of(item) for item in value] if isinstance(value, tuple | list) else value
