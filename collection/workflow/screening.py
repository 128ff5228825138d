"""Checks on an answer. A few refuse it; the rest only flag it for a reviewer."""

import re

from django.db.models import F

from collection.models import Flag, Participant, Study, Turn
from collection.workflow import chains, turn_text
from corpora.personal_details import find_details
from turnloom_core.foundation.errors import UserError

# The fields of a study that these checks read, before its lock is taken.
STUDY_FIELDS = ("turns", "min_words", "max_characters", "fast_seconds")
REASON_LENGTH = 300
# Hardly anyone types faster. Dictation does, which is why speed is only a flag.
CHARACTERS_PER_SECOND = 20
# Shorter turns, such as "Yes, please", often recur by chance.
MIN_STEMS = 4
# Hashing a turn without each word in turn takes quadratic time, so longer turns skip it.
MAX_STEMS = 30
PROFANITY = re.compile(
    r"\b(\w*f[u*]+c?k\w*|(bull)?sh[i*]t(s|ty|ting|head)?|cunts?|bitch\w*|bastards?|(ass|arse)holes?|dickheads?"
    r"|wank\w*|twats?|sluts?|whores?|piss(ed|ing)?|bollocks|fag(got)?s?|nigg(er|a)s?|retard(s|ed)?)\b",
    re.IGNORECASE,
)


def checked_reason(reason: str) -> str:
    reason = turn_text.clean_line(reason, REASON_LENGTH)
    if not turn_text.normalised_words(reason):
        raise UserError("Please say, in a few words, why the last turn does not make sense.")
    return reason


def checked_text(study: Study, text: str, earlier: list[str]) -> str:
    text = turn_text.clean_line(text, study.max_characters)
    words = turn_text.normalised_words(text)
    if len(words) < study.min_words:
        wanted = f"{study.min_words} words" if study.min_words > 1 else "a word or two"
        raise UserError(f"Please write at least {wanted}.")
    if any(words == turn_text.normalised_words(turn) for turn in earlier):
        raise UserError("That has already been said in this conversation. Please write something new.")
    return text


def check_opener(study: Study, text: str) -> None:
    examples = map(turn_text.normalised_words, turn_text.example_turns(study.examples))
    copies = Turn.objects.filter(
        stem_hash=turn_text.stem_hash(study.pk, turn_text.stems(text)),
        fingerprint=turn_text.fingerprint(study.pk, text),
        position=1,
        state=Turn.State.LIVE,
    )
    if turn_text.normalised_words(text) in examples or copies.exists():
        raise UserError("Someone has already thought of that opening. Could you think of another?")


def flags_for(study: Study, turn: Turn, earlier: list[str], seconds: float, pasted: bool) -> list[Flag]:
    """Flags for a participant's turn that is about to be saved."""
    found: dict[Flag.Kind, str] = {}
    if _is_near_duplicate(study, turn, earlier):
        found[Flag.Kind.NEAR_DUPLICATE] = ""
    if study.fast_seconds and seconds < study.fast_seconds + len(turn.text) / CHARACTERS_PER_SECOND:
        found[Flag.Kind.FAST] = f"{len(turn.text)} characters in {seconds:.1f} seconds"
    if pasted:
        found[Flag.Kind.PASTED] = "Dictation and assistive keyboards can look like pasting"
    if details := find_details(turn.text):
        found[Flag.Kind.PERSONAL] = ", ".join(sorted({detail.kind for detail in details}))
    if PROFANITY.search(turn.text):
        found[Flag.Kind.PROFANITY] = ""
    if turn.author and turn.author.failed_checks:
        found[Flag.Kind.FAILED_CHECK] = ""
    return [Flag(dialogue=turn.dialogue, turn=turn, kind=kind, detail=note) for kind, note in found.items()]


def _is_near_duplicate(study: Study, turn: Turn, earlier: list[str]) -> bool:
    stems = turn_text.stems(turn.text)
    if len(stems) < MIN_STEMS:
        alike = Turn.objects.filter(stem_hash=turn.stem_hash)
        return (alike.filter(position=1) if turn.position == 1 else alike.filter(author=turn.author)).exists()
    if any(len(stems & other) >= 0.75 * len(stems | other) for other in map(turn_text.stems, earlier)):
        return True
    one_word_less = [
        turn_text.stem_hash(study.pk, stems - {stem}) for stem in stems if len(stems) <= MAX_STEMS
    ]
    return Turn.objects.filter(stem_hash__in=[turn.stem_hash, *one_word_less]).exists()


def note_failed_check(study: Study, participant: Participant) -> None:
    """Flag what the person has written. What they write later is flagged as it comes."""
    Participant.objects.filter(pk=participant.pk).update(failed_checks=F("failed_checks") + 1)
    chains.add_flags(study, participant.turns.filter(state=Turn.State.LIVE), Flag.Kind.FAILED_CHECK)
