"""Removes links, mentions, hashtags and Markdown from text written online."""

import re

from corpora.cleaning.rules import rewriter

_MAY_HOLD_LINK = re.compile(r"[@#<]|://|www\.|[:;]-?[DPpO]\b")

_links = rewriter(
    (r"(?i)</?(?:[biup]|br|em|strong|span|div|font|a)(?: [^<>\n]{0,500})?/?>", " "),
    (r"(?i)\b(?:https?://|ftp://|www\.|mailto:)[^\s<>\"]*[^\s<>\".,;:!?)]", " "),
    (r"(?<![\w.+/-])[\w.+/-]{1,80}@[\w-]+(?:\.[\w-]+)+", " "),
    (r"^RT (?=@)|(?<!\w)@\w+(?:'s)?:?", " "),
    # Tags inside a sentence are its words; those that trail it are labels.
    (r"(?<![\w&])#\p{L}\w*+(?:\W{0,9}#\w*+)*+(?:(?=\W{0,30}$|\W{0,9}@ )|(*SKIP)(*FAIL))", " "),
    (r"(?<!\S)[:;]-?[DPpO]\b|<3+", " "),
)

strip_markdown = rewriter(
    (r"\A\s*\[(?:deleted|removed)\]\s*\Z", ""),
    (r"\[([^\[\]\n]{1,500})\]\([^()\s]{1,2000}(?:\([^()\s]*\))?\)", r"\1"),
    (r"(?<!\w)/?[ur]/\w+", " "),
    (r"^ ?(?:[*+-]|\d{1,2}\.|#{1,6}) ", "\n"),
    (r"[*~^]+", ""),
)


def strip_links(text: str) -> str:
    return _links(text) if _MAY_HOLD_LINK.search(text) else text


def spell_symbols(text: str) -> str:
    return text.replace(" & ", " and ").replace(" @ ", " at ")
