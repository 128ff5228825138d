"""Moved to corpora.tokeniser."""

from corpora.tokeniser import RAW_TEXT, locate_words, split_words, word_spans

normalise = RAW_TEXT.normalise
__all__ = ["locate_words", "normalise", "split_words", "word_spans"]
