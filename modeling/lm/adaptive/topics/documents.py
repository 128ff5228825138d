"""The training documents behind a topic model: adding more, and listing those that it is using."""

from collections.abc import Iterator
from dataclasses import dataclass

from corpora.tokens import TokenText
from modeling.lm.adaptive.mixing.widening import widen
from modeling.lm.adaptive.rescoring.model import Rescored
from modeling.lm.adaptive.rescoring.signals.topics import Topics
from modeling.lm.adaptive.topics.ngrams import TopicNgrams
from modeling.lm.adaptive.topics.relevance import Relevance, TopicIndex
from modeling.lm.contexts import Context, Stream
from modeling.lm.model import Model
from modeling.lm.vocabulary import Vocabulary
from turnloom_core.foundation.errors import UserError


@dataclass(frozen=True)
class Influence:
    source: int  # Which training text holds it, from 0, as in the model's `origin["train"]`.
    name: str  # The document's id, or the topic's label.
    share: float


def with_documents(model: Model, text: TokenText) -> Model:
    """The model with more documents to draw on, and with their words. Nothing is counted or tuned again."""
    if not isinstance(model, Rescored) or not any(isinstance(signal, Topics) for signal in model.signals):
        raise UserError(
            "Only topic, document-topic and adaptive models take new documents, and not in the papers' forms "
            "or inside another model. Train this one again with the text as another source."
        )
    if not text.word_count:
        raise UserError("The text to add has no words.")
    vocabulary = Vocabulary.union([model.vocabulary, Vocabulary.of(text.vocabulary)])
    places = vocabulary.ids(model.vocabulary.words)
    signals = [signal.renumbered(places, len(vocabulary)) for signal in model.signals]
    origin = model.origin or {}
    sources = origin.get("train", [])
    # A person's own documents belong with the target domain's, which come first.
    place, topics = next((place, each) for place, each in enumerate(signals) if isinstance(each, Topics))
    signals[place] = topics.with_documents(Stream(text, vocabulary), len(sources))
    extended = Rescored(vocabulary, widen(model.base, vocabulary), signals, model.weights)
    return extended.with_metadata(model.dictionary, {**origin, "train": [*sources, text.fingerprint]})


def influential_documents(model: Model, context: Context, count: int = 5) -> list[Influence]:
    """The documents or topics with most weight at the end of the context. Empty if the model has none."""
    found = []
    for part, index, names, weight in _topic_sets(model):
        relevance = Relevance(index, context.with_vocabulary(part.vocabulary))
        relevance.advance(len(context.ids))
        shares = weight * relevance.weights / relevance.weights.sum()
        found += [
            (share, part, names[topic])
            for share, topic in zip(shares.tolist(), relevance.topics, strict=True)
        ]
    total = sum(share for share, _, _ in found)
    found.sort(key=lambda each: -each[0])
    return [
        Influence(_place_among_sources(model, part, source), name, share / total)
        for share, part, (source, name) in found[:count]
    ]


def _place_among_sources(model: Model, part: Model, source: int) -> int:
    """A part that was trained on only some of the sources has its own numbers for them."""
    texts, own = ((each.origin or {}).get("train", []) for each in (model, part))
    return texts.index(own[source]) if own != texts and own and own[source] in texts else source


def _topic_sets(model: Model) -> Iterator[tuple[Model, TopicIndex, list, float]]:
    if isinstance(model, TopicNgrams):
        yield model, model.index, model.names, 1.0
    if isinstance(model, Rescored):
        for signal, weights in model.weighted_signals():
            if isinstance(signal, Topics) and weights[0] > 0:
                yield model, signal.index, signal.names, float(weights[0])
    for part in model.parts():
        yield from _topic_sets(part)
