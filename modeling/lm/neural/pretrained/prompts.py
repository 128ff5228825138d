"""A document as the transformer reads it: a heading, then a line for each utterance, with its speaker."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

import numpy as np

from modeling.lm.contexts import Context
from modeling.lm.vocabulary import END

HEADING = "A conversation between two friends.\n\n"
# Text is encoded after this, because some tokenisers treat the start of a text differently.
ANCHOR = "A:"
MAX_TOKENS = 12  # Of a word. The rest of a longer one is not read.

Tokens = tuple[int, ...]


class PromptEncoder:
    def __init__(self, tokeniser: Any) -> None:
        self.tokeniser = tokeniser
        self.anchor = tokeniser.encode(ANCHOR, add_special_tokens=False)
        self.heading = [*self._opening_marker(), *tokeniser.encode(HEADING, add_special_tokens=False)]
        (self.line_break,) = self.encode(["\n"])
        lines = self.encode([f"\n{letter}:" for letter in ascii_uppercase])
        self.labels = [line[len(self.line_break) :] for line in lines]
        self.spell = lru_cache(maxsize=1 << 16)(lambda word: self.spellings([word])[0][0])

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        encoded = self.tokeniser([ANCHOR + text for text in texts], add_special_tokens=False)["input_ids"]
        return [tuple(ids[len(self.anchor) :][:MAX_TOKENS]) for ids in encoded]

    def pieces(self, count: int) -> list[str]:
        """What each of the first `count` tokens adds to a text."""
        known = range(min(count, len(self.tokeniser)))
        texts = self.tokeniser.decode([[*self.anchor, token] for token in known], skip_special_tokens=True)
        return [text.removeprefix(ANCHOR) for text in texts] + [""] * (count - len(known))

    def spellings(self, words: Sequence[str]) -> list[list[Tokens]]:
        """Each word's tokens in each way of using capitals, the way that the model knows best first.

        Corpora are in lower case and the model's own text was not. A tokeniser gives common strings few
        tokens and low numbers, so this finds "London" and "I" without a list of names.
        """
        cases: list[Callable[[str], str]] = [str, str.lower, str.capitalize, str.upper]
        forms = [dict.fromkeys(" " + case(word) for case in cases) for word in words]
        encoded = iter(self.encode([form for each in forms for form in each]))
        options = [{next(encoded) or self.line_break for _ in each} for each in forms]
        return [sorted(each, key=lambda tokens: (len(tokens), sum(tokens), tokens)) for each in options]

    def render(self, context: Context) -> tuple[np.ndarray, np.ndarray]:
        """The tokens after the heading, and for each position the number of them that precede it."""
        tokens = list(self._label(context.speakers[0]))
        lengths = [len(tokens)]
        for word, next_speaker in zip(context.ids.tolist(), context.speakers[1:].tolist(), strict=True):
            tokens += (
                self.line_break + self._label(next_speaker)
                if word == END
                else self.spell(context.spell(word))
            )
            lengths.append(len(tokens))
        return np.array(tokens), np.array(lengths)

    def _label(self, speaker: int) -> Tokens:
        return self.labels[speaker % len(self.labels)]

    def _opening_marker(self) -> list[int]:
        marked = self.tokeniser.encode(ANCHOR)
        return marked[:1] if marked[0] == self.tokeniser.bos_token_id else []
