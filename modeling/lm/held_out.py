"""Dev text for recipes that tune themselves, taken from the training text when none is given."""

import numpy as np

from corpora.tokens import TokenText
from modeling.lm.leaks import overlap, training_hashes, without_leaks
from modeling.lm.training import Training

DEV_SHARE = 0.1
MAX_DEV_WORDS = 40_000
# A source that holds a smaller share of the dev utterances has them by chance. It is left whole, so that
# its model need not be trained twice.
COPIED_SHARE = 0.1


def with_dev(training: Training) -> Training:
    """The training to tune on. Its `dev` is None only if the target has a single utterance.

    A recipe tunes on this and then builds on the whole `training`, which costs nothing more if dev was given.
    """
    if training.dev is not None and training.dev.word_count:
        return training
    target, *others = training.sources
    if target.utterance_count < 2:
        return training.on(training.sources, dev=None)
    kept, dev = _split(target, np.random.default_rng(training.seed))
    return training.on([kept, *(_without_copies(other, dev) for other in others)], dev=dev)


def sample_of(text: TokenText, words: int, seed: int) -> TokenText:
    """Random documents, of which the last may be cut short, with about this many words in all."""
    if text.word_count <= words:
        return text
    shuffled = text.take_documents(np.random.default_rng(seed).permutation(text.document_count))
    kept = shuffled.keep_utterances(shuffled.utterance_starts[:-1] < words)
    return kept.take_documents(np.diff(kept.document_word_starts) > 0)


def _without_copies(source: TokenText, dev: TokenText) -> TokenText:
    """A source that includes the target would know the held-out text by heart, and win all the weight."""
    found = overlap(dev, training_hashes([source]))
    if found.shared <= COPIED_SHARE * found.total:
        return source
    rest = without_leaks(source, [dev])
    return rest if rest.word_count else source


def _split(text: TokenText, random: np.random.Generator) -> tuple[TokenText, TokenText]:
    """Whole documents where possible: training on half of a document would flatter topic models."""
    wanted = min(MAX_DEV_WORDS, DEV_SHARE * text.word_count)
    originals = text.first_copies()
    lengths = np.bincount(originals, np.diff(text.document_word_starts))
    spare = random.permutation(np.flatnonzero((lengths > 0) & (lengths <= text.word_count / 3)))
    enough = np.searchsorted(np.cumsum(lengths[spare]), wanted) + 1
    if enough <= len(spare):
        held = np.isin(originals, spare[:enough])
        return text.take_documents(~held), text.take_documents(held)
    held = text.utterance_starts[1:] > text.word_count - wanted
    held[0] = False
    return text.keep_utterances(~held), text.keep_utterances(held)
