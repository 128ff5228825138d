"""Turns raw text into what a person would type. No Django."""

from corpora.cleaning.cleaner import Cleaner, tokeniser_for
from corpora.cleaning.profiles import PROFILES

__all__ = ["PROFILES", "Cleaner", "tokeniser_for"]
