"""The models and options that the experiments `neural` and `partner-context` share (Vertanen 2017)."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from corpora.tokens import TokenText
from modeling.experiments.definition import Options, Setup
from modeling.experiments.plan import Cell, TextSpec
from modeling.lm.held_out import sample_of
from modeling.lm.leaks import without_leaks
from modeling.lm.ngram.recipes import by_frequency

Settings = dict[str, Any]
VOCABULARY_SIZE = 35_000


class NetworkOptions(Options):
    turns: Annotated[tuple[PositiveInt, ...], Field(description="The user's turns.")] = (2, 4, 6)
    units: Annotated[int, Field(ge=1, le=2048, description="In each network.")] = 250
    epochs: Annotated[int, Field(ge=1, le=100, description="At most, for each network.")] = 4
    most_words: Annotated[int, Field(ge=1, description="Taken from each other corpus.")] = 2_000_000


def sources_of(setup: Setup) -> list[TextSpec]:
    """The tested corpus's training text, then each other corpus's."""
    options = setup.options
    others = [text.then(sample_of, options.most_words, options.seed) for text in setup.others(setup.target)]
    return [setup.target.train, *others]


def cell(setup: Setup, labels: Settings, recipe: Settings | str) -> Cell:
    """All such cells share one vocabulary, so that their perplexities compare."""
    _, *others = sources = sources_of(setup)
    vocabulary = shared_vocabulary(setup, others)
    return setup.cell(labels, recipe, sources, setup.target.holdout(), vocabulary=vocabulary)


def shared_vocabulary(setup: Setup, others: Sequence[TextSpec]) -> tuple[TextSpec]:
    """Another corpus's copy of a held-out utterance must not make its words known."""
    target = setup.target
    if not setup.options.keep_shared:
        others = [text.then(without_leaks, tuple(filter(None, (target.test, target.dev)))) for text in others]
    return (target.train.then(commonest_words, tuple(others)),)


def commonest_words(target: TokenText, others: Sequence[TokenText]) -> TokenText:
    words = dict.fromkeys(by_frequency([target]) + by_frequency(others))
    return TokenText.parse("\n".join(list(words)[:VOCABULARY_SIZE]))


def on(sources: Sequence[int], model: Settings | str) -> Settings:
    return {"kind": "on-sources", "sources": list(sources), "model": model}


def mixed(*models: Settings) -> Settings:
    return {"kind": "mixture", "models": list(models), "by_history": False}


def hearing(base: Settings | str, **settings: Any) -> Settings:
    return {"kind": "hearing", "base": base, **settings}


def network(options: NetworkOptions, **settings: Any) -> Settings:
    size = {"hidden": options.units, "embedding": options.units, "epochs": options.epochs}
    return {"kind": "recurrent", **size, "unit": "gru", "loss": "nce", "samples": 256, **settings}


def one_sided_models(options: NetworkOptions, pool: Sequence[int]) -> dict[str, Settings]:
    """The rows of Table 3. None of them sees the partner's turns."""
    gated = network(options, reads="utterance")
    with_features = on(pool, gated | {"maxent_order": 4})
    ngrams = on(pool, "kneser-ney")
    # Half cache and half n-grams, so that fitting the mixture's weights also fits the cache's.
    cache = hearing({"kind": "cache", "base": ngrams, "weight": 0.5}, hears="own-turns")
    return {
        "Sigmoid network": on(pool, gated | {"unit": "sigmoid", "loss": "softmax"}),
        "+ gated units, NCE": on(pool, gated),
        "+ maximum entropy": with_features,
        "+ 4-gram": mixed(with_features, ngrams),
        "+ unigram cache": mixed(with_features, ngrams, cache),
        "+ dialogue network": mixed(
            with_features, ngrams, cache, on([1], gated | {"epochs": 2 * options.epochs})
        ),
    }
