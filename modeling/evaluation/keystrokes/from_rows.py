"""Ranks a word from any model's rows of scores, by counting the words that come before it."""

import numpy as np
from numba import njit

from modeling.evaluation.keystrokes.costs import CostTable, count_keystrokes, outranks
from modeling.evaluation.keystrokes.lexicon import Lexicon


@njit(cache=True, nogil=True)
def count_from_rows(
    table: CostTable,
    lexicon: Lexicon,
    hidden: np.ndarray,
    new_entries: np.ndarray,
    positions: np.ndarray,
    rows: np.ndarray,
) -> None:
    """`new_entries` names the columns past the vocabulary. The `hidden` columns of `rows` are overwritten."""
    for index in range(len(rows)):
        for column in hidden:
            rows[index, column] = -np.inf
    count_keystrokes(table, lexicon, positions, _count_ahead, (lexicon, rows, new_entries))


@njit(cache=True, nogil=True)
def _count_ahead(
    scores: tuple, index: int, entry: int, ranges: np.ndarray, limit: int, ahead: np.ndarray
) -> bool:
    """See `count_keystrokes`. New words are also counted ahead of a word that only the dictionary has."""
    lexicon, rows, new_entries = scores
    row, column, known = rows[index], lexicon.columns[entry], len(lexicon.hidden)
    if column < 0:
        column = _offered_column(row, known, new_entries, entry)
    if column >= 0:
        _count_in_row(row, row[column], lexicon.sort_positions[entry], ranges, limit, ahead)
    if column >= 0 or lexicon.dictionary_only[entry]:
        _count_new_words(
            lexicon, row[known:], new_entries, entry, row[column] if column >= 0 else -1.0, ahead
        )
    return column >= 0


@njit(cache=True, nogil=True, inline="always")
def _offered_column(row: np.ndarray, known: int, new_entries: np.ndarray, entry: int) -> int:
    found = -1
    for index in range(len(new_entries)):
        if new_entries[index] == entry and row[known + index] > 0:
            found = known + index
    return found


@njit(cache=True, nogil=True)
def _count_in_row(
    row: np.ndarray, score: np.float32, place: int, ranges: np.ndarray, limit: int, ahead: np.ndarray
) -> None:
    found, left, right = 0, place, place
    for typed in range(len(ranges) - 1, -1, -1):
        if found < limit:
            before, after = row[ranges[typed, 0] : left], row[right : ranges[typed, 1]]
            for index in range(len(before)):
                found += outranks(before[index], score, True)
            for index in range(len(after)):
                found += outranks(after[index], score, False)
            left, right = ranges[typed, 0], ranges[typed, 1]
        ahead[typed] = found


@njit(cache=True, nogil=True, inline="always")
def _count_new_words(
    lexicon: Lexicon, scores: np.ndarray, new_entries: np.ndarray, entry: int, score: float, ahead: np.ndarray
) -> None:
    """Add the offered new words that beat `entry`, whose score is negative if only the dictionary has it."""
    ranges = lexicon.entry_ranges[lexicon.prefix_starts[entry] : lexicon.prefix_starts[entry + 1]]
    for index in range(len(scores)):
        rival = new_entries[index]
        if scores[index] <= 0 or not outranks(scores[index], score, rival < entry):
            continue
        counted_with_dictionary = score < 0 and rival < entry and lexicon.dictionary_only[rival]
        if lexicon.is_core[rival] or counted_with_dictionary:
            continue
        typed = 0
        while typed < len(ranges) and ranges[typed, 0] <= rival < ranges[typed, 1]:
            ahead[typed] += 1
            typed += 1
