"""How a document reads in an export, and whether someone else might well write the same. No Django."""

import re
import unicodedata
from functools import cache

import numpy as np
import regex

from corpora.documents import PLACEHOLDER, Document
from corpora.personal_details import mask_details, mask_document
from corpora.tokeniser import split_words

_LONG_NUMBER = re.compile(r"\d(?:\W{0,3}\d){6,}")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")

# A word scores this, and a point for each power of ten by which it is rarer than one word in a thousand.
_ANY_WORD = 0.15
_UNSPACED_CHARACTER = 0.3
_UNLISTED_WORD = DISTINCTIVE = 5.0


def lines_of(document: Document) -> list[str]:
    return [line for turn in document.turns for line in turn.text.split("\n") if line.strip()]


def cleaned_lines_of(document: Document) -> list[str]:
    return [" ".join(utterance.words) for utterance in document.utterances()]


def renderings(document: Document | None) -> list[list[str]]:
    """Its lines as written and as cleaned, masked and not. Any two documents give these in the same order."""
    document = document or Document("", [])
    forms = [
        lines(each) for each in (document, mask_document(document)) for lines in (lines_of, cleaned_lines_of)
    ]
    return [*forms, *([_numbers_masked(line) for line in lines] for lines in forms)]


def masked_forms(line: str) -> set[str]:
    return {form for each in (line, mask_details(line)) for form in (each, _numbers_masked(each))}


def _numbers_masked(line: str) -> str:
    """Older exports masked every long number as a phone, and must be recognised too."""
    return _LONG_NUMBER.sub("[phone]", line)


def is_distinctive(*lines: str) -> bool:
    """Whether these are long or unusual enough that the same words elsewhere are a copy."""
    text = PLACEHOLDER.sub(" ", " ".join(lines))
    text, characters = _UNSPACED.subn(" ", text)
    words = split_words(text)
    score = characters * _UNSPACED_CHARACTER + len(words) * _ANY_WORD
    return score >= DISTINCTIVE or score + sum(map(_rarity, words)) >= DISTINCTIVE


def _rarity(word: str) -> float:
    if digits := sum(map(str.isdigit, word)):
        return digits
    hashes, rarities = _listed_words()
    wanted = hash(unicodedata.normalize("NFC", word.casefold()))
    place = np.searchsorted(hashes, wanted)
    return float(rarities[place]) if place < len(hashes) and hashes[place] == wanted else _UNLISTED_WORD


@cache
def _listed_words() -> tuple[np.ndarray, np.ndarray]:
    """All wordfreq's short lists, since a corpus may be in any language. A word's commonest use is first."""
    import wordfreq

    hashes, rarities = [], []
    for path in wordfreq.available_languages("small").values():
        # Band n holds the words whose frequency is 10 ** (-n / 100).
        for band, words in enumerate(wordfreq.read_cBpack(path)):
            hashes.append(np.fromiter(map(hash, words), np.int64, len(words)))
            rarities.append(np.full(len(words), max(band / 100 - 3, 0), np.float16))
    all_hashes, all_rarities = np.concatenate(hashes), np.concatenate(rarities)
    order = np.lexsort((all_rarities, all_hashes))
    return all_hashes[order], all_rarities[order]
