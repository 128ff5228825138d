"""Normalising what people type, and hashing it to find duplicates."""

import hashlib
import re
import unicodedata

from corpora.tokeniser import split_words
from turnloom_core.foundation.errors import UserError

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_FUNCTION_WORDS = """a an the i me my you your we us our it its is are am was were be been do does did have
has had to of in on at for and or so that this there what whats will would can could please just really very
any some oh well hey hi hello"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


def clean_line(text: str, longest: int) -> str:
    """One line with single spaces. Everything that can be read is kept as it was typed."""
    if CONTROL_CHARACTERS.search(text):
        raise UserError("That text holds an invisible control character. Please type it again.")
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if len(text) > longest:
        raise UserError(f"Please keep to {longest} characters. That has {len(text)}.")
    return text


def example_turns(examples: str) -> list[str]:
    """The lines of a study's examples, without their "A:" and "B:"."""
    return [re.sub(r"^[AB]:\s*", "", line.strip()) for line in examples.splitlines() if line.strip()]


def normalised_words(text: str) -> list[str]:
    """Words without case or punctuation."""
    return [word.casefold().replace("'", "") for word in split_words(text)]


def stems(text: str) -> set[str]:
    """The first letters of each content word, which most endings and spellings leave alone."""
    words = normalised_words(text)
    return {word.removesuffix("s")[:4] for word in words if word not in FUNCTION_WORDS} or set(words)


def fingerprint(study_id: int, text: str) -> int:
    """Equal for texts that differ only in case, spacing and punctuation."""
    return _hash(study_id, normalised_words(text))


def stem_hash(study_id: int, word_stems: set[str]) -> int:
    """Equal also for texts that differ in word order, endings and function words."""
    return _hash(study_id, sorted(word_stems))


def _hash(study_id: int, words: list[str]) -> int:
    digest = hashlib.blake2b(f"{study_id} {' '.join(words)}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
