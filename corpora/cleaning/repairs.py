"""Finds speech repairs where nobody marked them, after Trnka and McCoy 2007, section 3.1.1.

A speaker who repairs goes back a few words and starts again. So at each word we ask whether the last few
words kept are being said again here. repair_rules.py has the rules that decide.
"""

import re

from corpora.cleaning import english
from corpora.cleaning.disfluencies import FILLER
from corpora.cleaning.repair_rules import LONGEST_REPARANDUM, SpokenWord, reparandum_length

_FILLER = re.compile(FILLER)
_WORD_IN_CHUNK = re.compile(r"\w(?:.*\w)?")


def _spoken_words(chunks: list[str]) -> list[SpokenWord]:
    """The words that a repair can hold. Fillers and editing phrases become a pause after the word before."""
    words: list[SpokenWord] = []
    for place, chunk in enumerate(chunks):
        match = _WORD_IN_CHUNK.search(chunk)
        if match and not _FILLER.fullmatch(text := match[0].lower()):
            after = chunk[match.end() :]
            cut_off = after[:1] == "-" and after[:2] != "--" and text not in english.NUMBERS
            stem = "a" if text == "an" else text.partition("'")[0]
            words.append(SpokenWord(place, text, stem, match[0][0].isupper(), cut_off, pause=bool(after)))
            if after[:1] == "," and _ends_in_editing_phrase(words):
                del words[-2:]
        elif words:
            words[-1].pause = True
    return words


def _ends_in_editing_phrase(words: list[SpokenWord]) -> bool:
    return len(words) > 2 and words[-3].pause and (words[-2].text, words[-1].text) in english.EDITING_PHRASES


def repaired_places(chunks: list[str]) -> set[int]:
    """Given a sentence split at spaces, the indices of the pieces that the speaker took back."""
    words = _spoken_words(chunks)
    repaired = {word.place for word in words if word.cut_off}
    kept: list[SpokenWord] = []
    for place, word in enumerate(words):
        while kept and (length := reparandum_length(kept, words[place : place + LONGEST_REPARANDUM + 2])):
            repaired.update(range(kept[-length].place, kept[-1].place + 1))
            del kept[-length:]
        kept.append(word)
    return repaired


def _without_repairs(sentence: str) -> str:
    chunks = sentence.split()
    repaired = repaired_places(chunks)
    return " ".join(chunk for place, chunk in enumerate(chunks) if place not in repaired)


def strip_repairs(text: str) -> str:
    return "\n".join(map(_without_repairs, text.split("\n")))
