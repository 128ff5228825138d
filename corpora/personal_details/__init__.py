"""Finds and masks details that identify or reach a person. Names are not among them. No Django."""

from corpora.personal_details.finding import find_details, mask_details
from corpora.personal_details.masks import mask_document

# Raise this when the patterns change. Whatever is stored under a lower number is then made again.
RULES_VERSION = 1

__all__ = ["RULES_VERSION", "find_details", "mask_details", "mask_document"]
