"""Reading ARPA files, as KenLM, SRILM, IRSTLM and the CMU tools write them."""

import gzip
import hashlib
import re
import zlib
from itertools import pairwise
from pathlib import Path

import numpy as np
from numba import njit

from corpora.arrays.files import open_binary
from corpora.arrays.threads import parallel_map
from corpora.encodings import decode
from modeling.lm.ngram.assembly import NgramList, assemble
from modeling.lm.ngram.kernels.word_table import (
    MISSING,
    NEWLINE,
    WordTable,
    build_table,
    is_space,
    look_up,
    read_word,
)
from modeling.lm.ngram.model import NgramModel
from modeling.lm.vocabulary import END, MARKERS, START, Vocabulary
from turnloom_core.foundation.errors import UserError

BYTES_AT_ONCE = 1 << 21
MAX_ORDER = 20
FAULTS = {
    -1: "does not start with a log probability",
    -2: "has too few words",
    -3: "holds a word that is not among the 1-grams",
    -4: "has too many words, or a backoff weight that is not a number",
    -5: "has a log probability above 0",
}
MINUS, PLUS, POINT, ZERO, LOWER_E, LOWER_I = b"-+.0ei"
_DATA = re.compile(rb"^[ \t]*\\data\\\s*$", re.MULTILINE | re.IGNORECASE)
_COUNT = re.compile(rb"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})", re.IGNORECASE)
_HEADING = re.compile(rb"\\(?:(\d{1,3})-grams:|end\\)[ \t]*\n", re.IGNORECASE)


def read_arpa(path: str | Path) -> NgramModel:
    arpa = _ArpaFile(path)
    sizes, sections = arpa.outline()
    vocabulary = arpa.vocabulary(sections[0])
    table = build_table(vocabulary)
    levels = [arpa.entries(table, order, section) for order, section in enumerate(sections, start=1)]
    for order, (size, level) in enumerate(zip(sizes, levels, strict=True), start=1):
        if size != len(level.probs):
            raise UserError(f"{path} announces {size:,} {order}-grams but lists {len(level.probs):,}.")
    unigrams = NgramList.implied(np.arange(len(vocabulary))[:, None])
    unigrams.probs[:] = 0
    words = levels[0].ngrams[::-1, 0]
    unigrams.probs[words], unigrams.backoffs[words] = levels[0].probs[::-1], levels[0].backoffs[::-1]
    unigrams.probs[START] = 0
    if END not in words:
        raise UserError(f"{path} has no 1-gram </s>, so its sentences cannot end.")
    origin = {"recipe": {"kind": "arpa", "sha256": hashlib.sha256(arpa.data).hexdigest()[:16]}}
    return assemble(vocabulary, unigrams, levels[1:]).with_metadata(None, origin)


class _ArpaFile:
    def __init__(self, path: str | Path) -> None:
        self.path = path
        with open_binary(path) as file:
            data = file.read()
        try:
            data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{path} is incomplete or damaged: {error}.") from error
        if b"\\data\\" not in data[: 1 << 20].replace(b"\0", b"").lower():
            raise self.not_a_model()
        if not data.isascii() or b"\r" in data:
            data = decode(data, path).encode()
        # The CMU tools write markers in capitals. Beside the marker itself, such a spelling is just a word.
        first = data.find(b"\\1-grams:") + 9
        listed = set(re.findall(rb"\s(</?\w+>)\s", data[first : data.find(b"-grams:", first)]))
        for marker in map(str.encode, MARKERS):
            if marker.upper() in listed and marker not in listed:
                data = data.replace(marker.upper(), marker)
        self.data = data if data.endswith(b"\n") else data + b"\n"

    def not_a_model(self) -> UserError:
        return UserError(f"{self.path} is neither a Turnloom model nor an ARPA file (no \\data\\ line).")

    def outline(self) -> tuple[list[int], list[slice]]:
        """The announced number of n-grams of each order, and where they lie."""
        start = _DATA.search(self.data)
        if start is None:
            raise self.not_a_model()
        headings = [
            found for found in _HEADING.finditer(self.data, start.end()) if self._opens_line(found.start())
        ]
        if not headings or headings[-1][1]:
            raise UserError(f"{self.path} is incomplete: it has no \\end\\ line.")
        announced = [
            (int(n), int(size)) for n, size in _COUNT.findall(self.data, start.end(), headings[0].start())
        ]
        orders = [int(heading[1] or 0) for heading in headings[:-1]]
        if not orders == [n for n, _ in announced] == list(range(1, len(orders) + 1)) or not orders:
            raise UserError(
                f"{self.path} must announce and then list its 1-grams, 2-grams and so on in order."
            )
        if len(orders) > MAX_ORDER:
            raise UserError(f"{self.path} is of order {len(orders)}; the highest is {MAX_ORDER}.")
        sections = [slice(this.end(), following.start()) for this, following in pairwise(headings)]
        return [size for _, size in announced], sections

    def _opens_line(self, at: int) -> bool:
        return not self.data[self.data.rfind(b"\n", 0, at) + 1 : at].strip()

    def vocabulary(self, section: slice) -> Vocabulary:
        rows = map(bytes.split, self.data[section].splitlines())
        return Vocabulary.with_placeholders(row[1].decode() for row in rows if len(row) > 1)

    def entries(self, table: WordTable, order: int, section: slice) -> NgramList:
        marks = range(section.start, section.stop, BYTES_AT_ONCE)
        cuts = [self.data.rfind(b"\n", 0, at) + 1 for at in (section.start, *marks, section.stop)]
        parts = parallel_map(lambda span: self._parse(table, order, *span), list(pairwise(cuts)))
        return NgramList(*map(np.concatenate, zip(*parts, strict=True)))

    def _parse(self, table: WordTable, order: int, first: int, end: int) -> NgramList:
        lines = self.data.count(b"\n", first, end)
        ngrams, logs = np.empty((lines, order), np.int32), np.zeros((2, lines))
        found, at = _parse_lines(table, np.frombuffer(self.data, np.uint8)[first:end], ngrams, logs)
        if found < 0:
            line = self.data.count(b"\n", 0, first + at) + 1
            raise UserError(f"{self.path}, line {line}: this {order}-gram {FAULTS[found]}.")
        probs, backoffs = (10 ** np.minimum(logs[:, :found], 30)).astype(np.float32)
        return NgramList(ngrams[:found], probs, backoffs)


@njit(cache=True, nogil=True)
def _parse_lines(table: WordTable, text: np.ndarray, ngrams: np.ndarray, logs: np.ndarray) -> tuple[int, int]:
    """Returns the number of entries, or a key of FAULTS, and how far it has read."""
    (slots, letters, starts), found, at = table, 0, 0
    while at < len(text):
        at = _skip_blanks(text, at)
        if text[at] != NEWLINE:
            logs[0, found], at = _read_number(text, at)
            if not logs[0, found] <= 1e-3:
                return -5 if logs[0, found] > 0 else -1, at
            for place in range(ngrams.shape[1]):
                at = _skip_blanks(text, at)
                if text[at] == NEWLINE:
                    return -2, at
                start, (key, at) = at, read_word(text, at)
                ngrams[found, place] = look_up(slots, letters, starts, text, start, at, key)
                if ngrams[found, place] == MISSING:
                    return -3, at
            at = _skip_blanks(text, at)
            if text[at] != NEWLINE:
                logs[1, found], at = _read_number(text, at)
                at = _skip_blanks(text, at)
            if np.isnan(logs[1, found]) or text[at] != NEWLINE:
                return -4, at
            found += 1
        at += 1
    return found, at


@njit(cache=True, nogil=True, inline="always")
def _skip_blanks(text: np.ndarray, at: int) -> int:
    while text[at] != NEWLINE and is_space(text[at]):
        at += 1
    return at


@njit(cache=True, nogil=True)
def _read_number(text: np.ndarray, at: int) -> tuple[float, int]:
    """The number at `at`, or NaN, and where it ends."""
    value, at = _read_decimal(text, at)
    if text[at] | 32 == LOWER_I and text[at - 1] == MINUS:  # -inf
        while not is_space(text[at]):
            at += 1
        return -np.inf, at
    if text[at] | 32 == LOWER_E:
        exponent, at = _read_decimal(text, at + 1)
        value *= 10.0**exponent
    return value if is_space(text[at]) else np.nan, at


@njit(cache=True, nogil=True, inline="always")
def _read_decimal(text: np.ndarray, at: int) -> tuple[float, int]:
    divisor = -1.0 if text[at] == MINUS else 1.0
    at += text[at] == MINUS or text[at] == PLUS
    value, digits, in_fraction = 0.0, 0, False
    while ZERO <= text[at] < ZERO + 10 or (text[at] == POINT and not in_fraction):
        if text[at] == POINT:
            in_fraction = True
        else:
            value, digits = 10 * value + (text[at] - ZERO), digits + 1
            divisor *= 10 if in_fraction else 1
        at += 1
    return value / divisor if digits else np.nan, at
