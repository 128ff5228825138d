"""Readers and writers of corpus files. No Django."""

from corpora.formats.input_file import ReadOptions
from corpora.formats.reading import DocumentReader, read
from corpora.formats.registry import FORMATS

__all__ = ["FORMATS", "DocumentReader", "ReadOptions", "read"]
