"""Turns what a person has typed, with its capitals and punctuation, into the context that training built."""

import string
from collections.abc import Sequence

import numpy as np

from corpora.cleaning.casing import Casing
from corpora.cleaning.characters import rejoin_contractions, tidy_characters
from corpora.cleaning.online import spell_symbols, strip_links
from corpora.tokeniser import PLAIN_FILE, RAW_TEXT, Tokeniser, WordBreaks, split_words, word_spans
from modeling.lm.contexts import Context
from modeling.lm.model import Model
from modeling.lm.vocabulary import END, MARKERS, Vocabulary

SENTENCE_ENDS = frozenset(".?!。")
LONGEST_WORD = 200
# Whether a full stop ends an utterance depends on what follows. This stands for the word still to come.
_NEXT_WORD = "X"


def tokeniser_of(model: Model) -> Tokeniser:
    """That of the model's target corpus. A file that names none is taken to come from plain files."""
    name = (model.origin or {}).get("tokeniser")
    return Tokeniser.named(name) if name else PLAIN_FILE


def typed_context(model: Model, text: str, history: Sequence[tuple[bool, str]] = ()) -> tuple[Context, str]:
    """The context before the word that is being typed, and that word's letters so far."""
    reader = _TurnReader(tokeniser_of(model), model.vocabulary)
    finished, prefix = reader.split_last_word(text)
    turns = [*(reader.words(said) for _, said in history), reader.words(finished, unfinished=True)]
    sizes = [*map(len, turns[:-1]), len(turns[-1]) + 1]
    sides = [*(is_partner for is_partner, _ in history), False]
    # Whoever opens a document is speaker 0.
    speakers = np.array([side != sides[0] for side in sides], np.int32).repeat(sizes)
    numbers = np.arange(1, len(sides) + 1, dtype=np.int32).repeat(sizes)
    words = [word for turn in turns for word in turn]
    return model.prepared(Context.of(model.vocabulary, words, speakers, numbers)), prefix


def as_written(text: str, prefix: str) -> str:
    """The end of `text` that became `prefix`. It differs where normalising respelt a character."""
    if text.endswith(prefix):
        return prefix
    endings = (text[-size:] for size in range(1, LONGEST_WORD))
    return next((ending for ending in endings if RAW_TEXT.normalise(ending) == prefix), prefix)


class _TurnReader(Casing):
    """Cleans a turn as training did, but a word's usual case comes from the model's vocabulary."""

    def __init__(self, tokeniser: Tokeniser, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.tokeniser, self.vocabulary, self.known = tokeniser, vocabulary, vocabulary.index
        self.at_spaces = tokeniser.word_breaks is WordBreaks.SPACES

    def usual_case(self, word: str) -> str | None:
        if word.lower() in self.known:
            return word.lower()
        alike = self.vocabulary.spellings(word)
        return self.vocabulary.words[alike[-1]] if alike else None

    def is_common_word(self, word: str) -> bool:
        return word not in self.known and self.usual_case(word) is not None

    def split_last_word(self, text: str) -> tuple[str, str]:
        """The finished text, and the letters of a word that nothing has ended yet."""
        last = text.rsplit(maxsplit=1)[-1] if text[-1:].strip() else ""
        before, last = text[: len(text) - len(last)], self.tokeniser.normalise(last)
        spans = word_spans(last)
        if spans and self.vocabulary.starting_with(last):
            return before, last  # A known word goes on, as after "e-" or "9:".
        if spans and last[spans[-1][1] :] in ("", "'"):
            return before + last[: spans[-1][0]], last[spans[-1][0] :]
        return text, ""

    def words(self, turn: str, unfinished: bool = False) -> list[str]:
        """The words as the vocabulary spells them, with END after each finished utterance."""
        turn = f"{turn} {_NEXT_WORD}" if unfinished else turn
        lines = turn.split("\n")  # A line break is the end key.
        if not self.at_spaces:
            lines = [spell_symbols(strip_links(tidy_characters(line))) for line in lines]
        *ended, last = [utterance for line in lines for utterance in self.tokeniser.utterances(line)]
        words: list[str] = []
        for utterance in ended if unfinished else [*ended, last]:
            if found := self._words_of(utterance):
                words += [*found, MARKERS[END]]
        return words + self._words_of(last.removesuffix(_NEXT_WORD)) if unfinished else words

    def _words_of(self, utterance: str) -> list[str]:
        if not self.at_spaces:
            utterance = self.lower_first_words(self.fix_shouting(rejoin_contractions(utterance)))
        words: list[str] = []
        for word in self.tokeniser.words(utterance):
            if word in self.known and word not in MARKERS and (words or not self.at_spaces):
                words.append(word)
            else:
                words += self._respelt(word, first=not words)
        return words

    def _respelt(self, token: str, first: bool) -> list[str]:
        """The known word that a token stands for. Failing that, the words between its punctuation."""
        normalised = self.tokeniser.normalise(token)
        for word in (token, normalised, normalised.strip(string.punctuation)):
            if word not in MARKERS and (usual := self.usual_case(word)):
                return [word if word in self.known and not first else usual]
        return [self.usual_case(word) or word for word in split_words(token)]
