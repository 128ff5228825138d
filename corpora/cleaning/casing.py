"""Trnka and McCoy's casing, with names known from how the corpus and a word list capitalise them."""

from collections import Counter
from functools import cache
from typing import Any

import regex

from corpora.cleaning.rules import word_set
from corpora.tokeniser import NEVER_NAMES, TITLES

_WORD = r"\p{L}[\p{L}\p{M}]*+"
_INSIDE_SENTENCE = regex.compile(rf" (?<=[\p{{Ll}},] )[&~]?({_WORD})")
_SENTENCE_START = regex.compile(
    rf"""(?mx) (?: ^ | [?!:"(。] | -- | \.(?<!\b(?:{"|".join(sorted(TITLES))}|\p{{Lu}})\.) )
    [^\p{{L}}\p{{N}}\n]{{0,9}}+ \K (\p{{Lu}}\p{{Ll}}*+)
    (?![\p{{L}}\p{{N}}\p{{M}}&]|(?<=\p{{Lu}})[.-])
    (?=(\ \p{{Lu}}\p{{Ll}})?)"""
)
_STRAY_CAPITAL = regex.compile(rf" (?=[A-Z])(?:{NEVER_NAMES})\b(?!'?\w{{0,2}} \p{{Lu}}\p{{Ll}})")
_LOWER_I = regex.compile(r"i(?<![\w'-]i)(?![\w-]|\.\w)")
_CAPITALS = r"\p{Lu}[\p{Lu}']*+(?![\p{L}\p{N}&]|\.\p{Lu}|-\d)"
_CAPITALS_RUN = regex.compile(rf"(?<![\w'&]|\b\p{{Lu}}\.){_CAPITALS}(?:[ ,.?!-]{{1,5}}{_CAPITALS})*+")
_TWO_CAPITALS = regex.compile(r"\p{Lu}'?\p{Lu}")
_HEADLINE = regex.compile(
    r"(?m)^[^\w\n]{0,3}(?:\p{Lu}\p{Ll}[\p{Ll}']*+[^\w\n]{1,3}(?:(?:a|of|the|in|to|and) ){0,2}){3,}+"
    r"\p{Lu}[\p{Ll}']*$"
)
_WORD_AND_CLITIC = regex.compile(rf"({_WORD})('\p{{L}}+)?")
# The word list has these as abbreviations, but alone in capitals they are nearly always emphasis.
_EMPHASISED = word_set(
    """NO SO MY BE DO GO IS ME UP WE HE OH HI ON TO OF AT AN AS IF BY OR NOW ALL ARE NOT THE AND BUT YOU YES
    WHY HOW TOO WAS DID CAN HAS HER HIS OUR ANY ONE OUT OFF BIG BAD FUN WOW WAY LOT HOT"""
)
_NEVER_NAMES = frozenset(NEVER_NAMES.split("|"))
_WORD_LIST_VOTES = 2


@cache
def _word_list() -> Any:
    from spylls.hunspell import Dictionary

    return Dictionary.from_files("en_US")


def _in_word_list(word: str) -> bool:
    return len(word) < 40 and bool(_word_list().lookup(word))


class Casing:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # Of each spelling inside a sentence.
        self._usual: dict[str, str | None] = {}

    def learn(self, text: str) -> None:
        self._counts.update(_INSIDE_SENTENCE.findall(text, concurrent=False))
        self._usual.clear()

    def usual_case(self, word: str) -> str | None:
        """How the word is written inside a sentence, or None if nothing tells."""
        lower = word.lower()
        if lower not in self._usual:
            forms = (lower, lower.capitalize(), word.upper())
            votes = {form: self._counts[form] for form in forms}
            most, next_most, *_ = *sorted(votes.values(), reverse=True), 0
            # The word list is slow, and its votes cannot overturn a clear lead.
            if most - next_most <= _WORD_LIST_VOTES and (listed := next(filter(_in_word_list, forms), None)):
                # "Mark" and "mark" are both words, so there the corpus alone decides.
                both = listed == lower and _word_list().dic.homonyms(forms[1])
                votes[listed] += 1 if both else _WORD_LIST_VOTES
            self._usual[lower] = max(votes, key=votes.__getitem__) if any(votes.values()) else None
        return self._usual[lower]

    def lower_first_words(self, text: str) -> str:
        text = _SENTENCE_START.sub(self._first_word, text)
        return _LOWER_I.sub("I", _STRAY_CAPITAL.sub(lambda match: match[0].lower(), text))

    def _first_word(self, match: regex.Match[str]) -> str:
        word, lower = match[1], match[1].lower()
        if match.string.startswith("'t", match.end()):
            return lower  # "Don't" is not Don's.
        if word in TITLES or word == "I":
            return word
        if word in _NEVER_NAMES:
            return lower
        usual = self.usual_case(word)
        starts_a_name = match[2] and (usual is None or 5 * self._counts[word] > self._counts[lower] + 4)
        return word if starts_a_name else usual or lower

    def fix_shouting(self, text: str) -> str:
        text = _HEADLINE.sub(lambda match: self._recase(match[0], shouted=False), text)
        return _CAPITALS_RUN.sub(self._recase_run, text) if _TWO_CAPITALS.search(text) else text

    def _recase_run(self, match: regex.Match[str]) -> str:
        run = match[0]
        words = [word for word, _ in _WORD_AND_CLITIC.findall(run) if len(word) > 1]
        everyday = sum(word in _EMPHASISED or self.is_common_word(word) for word in words)
        if len(words) > 1 and (everyday or not run.isascii()):
            return self._recase(run, shouted=True)
        return self._recase(run, shouted=False) if everyday or ("'" in run[1:-1] and len(words) < 2) else run

    def is_common_word(self, word: str) -> bool:
        """Whether a word in capitals is an everyday word and not an acronym."""
        # Short acronyms often spell a rare word by chance: COO, NEG.
        plausible = len(word) > 3 or (len(word) == 3 and self._counts[word.lower()] > self._counts[word])
        return plausible and self.usual_case(word) not in (word, None) and not _word_list().dic.homonyms(word)

    def _recase(self, text: str, shouted: bool) -> str:
        def recase(match: regex.Match[str]) -> str:
            word, clitic = match[1], (match[2] or "").lower()
            if word == "I":
                return word + clitic
            usual = word.lower() if clitic == "'t" or word == "A" else self.usual_case(word)
            return (usual or (word.lower() if shouted else word)) + clitic

        return _WORD_AND_CLITIC.sub(recase, text)
