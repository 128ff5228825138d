import re
from difflib import SequenceMatcher

from collection.models import Turn
from collection.workflow import decisions
from collection.workflow.locking import locked
from corpora.personal_details import mask_details
from turnloom_core.foundation.errors import UserError

_MASK = r"\[\w+\]"


def mask(turn: Turn, words: str = "") -> None:
    with locked(turn.dialogue.study_id):
        turn.refresh_from_db()  # Otherwise a mask made a moment ago could be overwritten.
        decisions.correct(turn, masked(turn.shown_text, words))


def masked(text: str, words: str = "") -> str:
    """Hide `words`, or else the addresses, numbers and the like that can be recognised."""
    hidden = _replace(text, words, "[private]") if words.strip() else mask_details(text)
    if hidden == text:
        raise UserError("Nothing was masked. Select or type the whole words to hide.")
    return hidden


def reapply_masks(text: str, before: str, after: str) -> str:
    """Mask in `text` the words that were masked when `before` became `after`."""
    old, new = (re.findall(rf"{_MASK}|\w+|\W", wording) for wording in (before, after))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        replacement = "".join(new[new_start:new_end])
        if kind == "replace" and re.search(_MASK, replacement):
            text = _replace(text, "".join(old[start:end]), replacement)
    return text


def _replace(text: str, words: str, replacement: str) -> str:
    whole_words = rf"(?<!\w){re.escape(words.strip())}(?!\w)"
    return re.sub(whole_words, lambda _: replacement, text, flags=re.IGNORECASE) if words.strip() else text
