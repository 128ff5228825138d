"""Words that a model knows but never suggests. They can still be typed, and evaluation still counts them."""

import tomllib
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby, islice, product
from pathlib import Path
from threading import Lock

import regex
from cachetools import LRUCache, cached

from corpora.tokeniser import RAW_TEXT
from corpora.tokens import fold
from modeling.lm.model import Model
from turnloom_core.foundation.errors import UserError

LISTS = Path(__file__).with_name("obscenities")  # A file for each language code.
DEFAULT_LANGUAGE = "en"
MAX_ADDED_WORDS = 2000
LONGEST_ENTRY = 100
MIN_WILDCARD_LETTERS = 3
MAX_SPELLINGS = 256
ANSWERS_KEPT = 100_000

_PIECE = regex.compile(r"[\p{L}\p{M}]+|\p{N}+|\p{So}")
_STRETCH = regex.compile(r"(\p{L})\1\1")


class WordPatterns:
    """Matches words, whatever their case. A * at either end of an entry stands for any letters.

    A word is split at its punctuation, so "ass" also matches "ass's" and "half-ass", but not "class".
    """

    def __init__(self, entries: Iterable[str]) -> None:
        self.whole: set[str] = set()
        self.parts: list[str] = []
        for entry in entries:
            pieces = _pieces(entry)
            before, after = ("" if end == "*" else " " for end in (entry[:1], entry[-1:]))
            if len(pieces) == 1 and before and after:
                self.whole.add(pieces[0])
            elif pieces:
                self.parts.append(before + " ".join(pieces) + after)

    def matches(self, pieces: list[str]) -> bool:
        spaced = f" {' '.join(pieces)} "
        return not self.whole.isdisjoint(pieces) or any(map(spaced.__contains__, self.parts))


class _Rule:
    """Listed words and their stretched spellings, less the innocent words that look like them."""

    def __init__(self, entries: list[str], innocent: Iterable[str] = ()) -> None:
        self.listed, self.innocent = WordPatterns(entries), WordPatterns(innocent)

    def matches(self, pieces: list[str]) -> bool:
        spellings = [*pieces, *(spelling for piece in pieces for spelling in _unstretched(piece))]
        return self.listed.matches(spellings) and self.listed.matches(
            [spelling for spelling in spellings if not self.innocent.matches([spelling])]
        )


@dataclass(frozen=True)
class Withheld:
    """`word in withheld` says whether a word is kept out of lists and exports."""

    is_listed: Callable[[str], bool]
    folded_words: Container[str]  # Withheld in any case.

    def __contains__(self, word: object) -> bool:
        return self.is_listed(str(word)) or fold(str(word)) in self.folded_words


def withheld_words_of(
    model: Model, allow_obscenities: bool = False, withhold: Iterable[str] = ()
) -> Withheld:
    """The words that the model does not offer: its language's obscenities and its owner's additions.

    `allow_obscenities` lifts both, but not `withhold` or a stored model's personal details.
    """
    origin, asked = model.origin or {}, (withhold,) if isinstance(withhold, str) else tuple(withhold)
    language = None if allow_obscenities else origin.get("language") or DEFAULT_LANGUAGE
    added = () if allow_obscenities else origin.get("withheld_words", ())
    return Withheld(_blocklist(language, (*added, *asked)), origin.get("private_words", ()))


def validate_words(entries: Iterable[str]) -> list[str]:
    """A person's additions, one word each, without repeats. Spaces and commas separate them."""
    words = list(dict.fromkeys(word for entry in entries for word in entry.replace(",", " ").split()))
    if len(words) > MAX_ADDED_WORDS:
        raise UserError(f"At most {MAX_ADDED_WORDS:,} words can be added.")
    for word in words:
        letters = len("".join(_pieces(word)))
        if not letters or not word.isprintable() or len(word) > LONGEST_ENTRY:
            raise UserError(f"{word[:LONGEST_ENTRY]!r} is not a word.")
        if word != word.strip("*") and letters < MIN_WILDCARD_LETTERS:
            raise UserError(f"{word!r} would withhold too much. A * needs {MIN_WILDCARD_LETTERS} letters.")
    return words


@lru_cache(maxsize=64)
def _blocklist(language: str | None, words: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a word is one of these, or an obscenity of the language if one is given."""
    rules = [_Rule(validate_words(words)), *([_obscenities(language)] if language else [])]

    @cached(LRUCache(ANSWERS_KEPT), key=hash, lock=Lock())  # Keyed by a hash, so that nothing typed is kept.
    def is_listed(word: str) -> bool:
        pieces = _pieces(word)
        return any(rule.matches(pieces) for rule in rules)

    return is_listed


@cache
def _obscenities(language: str) -> _Rule:
    """A language without a list of its own gets the default one, whose words are widely borrowed."""
    files = {path.stem: path for path in LISTS.glob("*.toml")}
    tables = tomllib.loads(files.get(language, files[DEFAULT_LANGUAGE]).read_text(encoding="utf-8"))
    return _Rule(*(" ".join(tables[name].values()).split() for name in ("withheld", "innocent")))


def _pieces(word: str) -> list[str]:
    return _PIECE.findall(fold(RAW_TEXT.normalise(word)))


def _unstretched(piece: str) -> Iterable[str]:
    """What "shiiittt" may stand for. Only three of a letter show stretching: "good" is not "god"."""
    if len(piece) > LONGEST_ENTRY or not _STRETCH.search(piece):
        return ()
    runs = [(letter, 2 * letter)[: len(list(run))] for letter, run in groupby(piece)]
    return map("".join, islice(product(*runs), MAX_SPELLINGS))
