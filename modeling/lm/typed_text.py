"""Turning what a person has typed, with its capitals and punctuation, into a model's context."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corpora.words import normalise, word_spans
from modeling.lm.contexts import Context
from modeling.lm.model import Model
from modeling.lm.vocabulary import END, MARKERS, Vocabulary

SENTENCE_ENDS = frozenset(".?!。")
LONGEST_WORD = 200
ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "prof", "st", "vs"})


def typed_context(model: Model, text: str, history: Sequence[tuple[bool, str]] = ()) -> tuple[Context, str]:
    """The context before the word that is being typed, and that word's letters so far."""
    vocabulary = model.vocabulary
    words: list[str] = []
    ends = []
    for _, said in history:
        _add_words(words, vocabulary, normalise(said) + "\n")
        ends.append(len(words))
    finished, prefix = _before_last_word(normalise(text))
    _add_words(words, vocabulary, finished)
    sizes = [end - start for start, end in pairwise([0, *ends, len(words) + 1])]
    sides = [*(is_partner for is_partner, _ in history), False]
    # Whoever opens a document is speaker 0.
    speakers = np.array([side != sides[0] for side in sides], np.int32).repeat(sizes)
    turns = np.arange(1, len(sides) + 1, dtype=np.int32).repeat(sizes)
    return model.prepared(Context.of(vocabulary, words, speakers, turns)), prefix


def as_written(text: str, prefix: str) -> str:
    """The end of `text` that became `prefix`. A curly apostrophe, accent or ligature is written otherwise."""
    if text.endswith(prefix):
        return prefix
    endings = (text[-size:] for size in range(1, LONGEST_WORD))
    return next((ending for ending in endings if normalise(ending) == prefix), prefix)


def _before_last_word(text: str) -> tuple[str, str]:
    """The finished text, and the letters of a word that nothing has ended yet."""
    chunk = text.rsplit(maxsplit=1)[-1] if text[-1:].strip() else ""
    spans = word_spans(chunk)
    if not spans or chunk[spans[-1][1] :] not in ("", "'"):
        return text, ""
    start = len(text) - len(chunk) + spans[-1][0]
    return text[:start], text[start:]


def _add_words(words: list[str], vocabulary: Vocabulary, text: str) -> None:
    """Append the words of `text` as the vocabulary spells them, and END after each finished sentence."""
    known = vocabulary.index
    for number, line in enumerate(text.split("\n")):
        if number:
            _end_sentence(words)
        for chunk in line.split():
            if chunk in known and chunk.isalpha() and chunk.islower():
                words.append(chunk)
            else:
                _add_chunk(words, vocabulary, chunk)


def _add_chunk(words: list[str], vocabulary: Vocabulary, chunk: str) -> None:
    """For what lies between two spaces and is not simply a known word."""
    done = 0
    for start, end in [*word_spans(chunk), (len(chunk), len(chunk))]:
        marks, done = chunk[done:start], end
        abbreviated = marks[:1] == "." and words[-1:] and words[-1].lower() in ABBREVIATIONS
        if not SENTENCE_ENDS.isdisjoint(marks[1:] if abbreviated else marks):
            _end_sentence(words)
        if end > start:
            words.append(
                _as_known(vocabulary, chunk[start:end], opens=not words or words[-1] == MARKERS[END])
            )


def _end_sentence(words: list[str]) -> None:
    if words and words[-1] != MARKERS[END]:
        words.append(MARKERS[END])


def _as_known(vocabulary: Vocabulary, word: str, opens: bool) -> str:
    """The vocabulary's spelling of a word. A capital that only opens a sentence means nothing."""
    for spelling in (word.lower(), word) if opens else (word, word.lower()):
        if spelling in vocabulary:
            return spelling
    alike = vocabulary.spellings(word)
    return vocabulary.words[alike[0]] if alike else word
