"""Rules that find a reparandum: the words that a speaker takes back. benchmarks/repairs.py scores them.

Each rule's docstring is an example of the repair that it finds.
"""

from dataclasses import dataclass
from itertools import pairwise
from operator import eq

from corpora.cleaning import english

LONGEST_REPARANDUM = 8
_LONGEST_INEXACT = 6  # For a reparandum that is not repeated word for word.


@dataclass(slots=True)
class SpokenWord:
    place: int  # Its index in the sentence, split at spaces.
    text: str  # In lower case, without punctuation.
    stem: str  # "It" and "it's" have one stem, as do "a" and "an".
    capital: bool
    cut_off: bool
    pause: bool  # An editing signal follows: a comma, dash, filler or "I mean".


class _Span:
    """A possible reparandum (the last few words kept), compared with the words that follow it."""

    def __init__(self, kept: list[SpokenWord], length: int, ahead: list[SpokenWord]) -> None:
        said = kept[-length:]
        self.length = length
        self.first, self.last, self.next = said[0].text, said[-1].text, ahead[0].text
        self.said = [word.stem for word in said]
        self.ahead = [word.stem for word in ahead]
        differ = (place for place, stem in enumerate(self.said) if self.ahead[place : place + 1] != [stem])
        self.retraced = next(differ, length)  # Words said again in order, from the first on.
        self.aligned = sum(map(eq, self.said, self.ahead))
        self.dropped = sum(stem not in self.ahead[: length + 2] for stem in self.said)
        self.cut_off = said[-1].cut_off
        self.fluent = not any(word.pause for word in said[:-1])
        self.opens_sentence = length == len(kept)
        self.opens_phrase = self.opens_sentence or kept[-length - 1].pause
        self.follows_preposition = not self.opens_phrase and kept[-length - 1].text in english.PREPOSITIONS
        self.filled_pause = ahead[0].place > said[-1].place + 1
        self.continues = len(ahead) > length

    @property
    def differs_only_at_end(self) -> bool:
        return self.retraced >= max(1, self.length - 1)


def _is_repetition(said: list[SpokenWord], ahead: list[SpokenWord]) -> bool:
    """I I think. In the, in the house."""
    texts = [word.text for word in said]
    if texts != [word.text for word in ahead[: len(said)]]:
        return False
    if english.DOUBLED.issuperset(texts) or texts[-1] in english.RESPONSES or texts[-1].isdigit():
        return False
    if tuple(texts) in english.EDITING_PHRASES:
        return False
    if said[-1].pause:
        return True
    if len(said) > 1:  # But not "cook and cook and cook".
        return texts[0] in english.FUNCTION_WORDS and not {texts[0], texts[-1]} & english.CONJUNCTIONS
    is_name = said[0].capital and ahead[0].capital and said[0].stem != "i"  # "Walla Walla", "C N N".
    return not is_name and texts[0] not in english.DOUBLED_BY_GRAMMAR


def _is_broken_off(span: _Span) -> bool:
    """We wa-, we ran home."""
    said_again = span.retraced > 0 or (span.said[0] in span.ahead[:4] and span.opens_phrase)
    restarts = said_again and span.next in english.FUNCTION_WORDS
    return span.cut_off and (span.differs_only_at_end or (restarts and span.fluent and span.length < 6))


def _is_new_ending(span: _Span) -> bool:
    """It was, it is cold."""
    if span.first in english.CONJUNCTIONS and not span.opens_phrase:  # "Cats and that, and dogs."
        return False
    if span.last in english.PRO_VERBS and not span.opens_phrase:  # "When I did, I left."
        return False
    if span.first in english.PREPOSITIONS and span.last in english.OBJECTS:  # "Some of it, of course."
        return False
    unfinished = span.last in english.FUNCTION_WORDS and span.last not in english.TAKE_A_CLAUSE
    return unfinished and span.continues and span.differs_only_at_end


def _is_insertion(span: _Span) -> bool:
    """The car, the old car broke."""
    is_object = span.said == ["that"] or (span.last == "it" and not span.opens_phrase)
    if is_object or (span.next in english.CONJUNCTIONS and not span.opens_phrase):
        return False  # "I know that, and that is why."
    if span.next not in english.FUNCTION_WORDS and (span.filled_pause or span.follows_preposition):
        return False  # "It is a, uh, half a mile" was a search for the next word.
    links = span.first in english.CONJUNCTIONS or span.first in english.PREPOSITIONS
    heads_phrase = span.first in english.FUNCTION_WORDS and not links
    return heads_phrase and not span.dropped and span.next not in english.ADVERBS


def _is_postponed(span: _Span) -> bool:
    """It was, I guess it was late."""
    returns = span.length <= 4 and span.said[:2] in map(list, pairwise(span.ahead[1:6]))
    between_phrases = span.last in english.UNFINISHED and span.next in english.UNFINISHED
    whole_phrase = span.fluent and (span.opens_phrase or not span.retraced)
    return returns and between_phrases and whole_phrase and span.first not in english.DETERMINERS


def _is_new_subject(span: _Span) -> bool:
    """They were, we were late."""
    same_verb = span.length > 1 and span.said[1:] == span.ahead[1 : span.length]
    return (
        same_verb
        and span.continues
        and span.first in english.UNFINISHED
        and span.next in english.CLAUSE_STARTS
    )


def _is_swap(span: _Span) -> bool:
    """The, my car. In, at school."""
    may_end_phrase = span.last in english.MAY_END_A_PHRASE and not span.opens_phrase
    replaced = span.next in english.REPLACEMENTS.get(span.last, ())
    return span.length == 1 and replaced and not may_end_phrase


def _is_completed(span: _Span) -> bool:
    """Two mistake, mistakes."""
    content_word = span.last not in english.FUNCTION_WORDS and span.last not in english.DOUBLED
    return span.length == 1 and content_word and span.next.startswith(span.last)


def _is_near_copy(span: _Span) -> bool:
    """We really like the, we like the coast."""
    if span.length < 3 or span.dropped > 1 or span.last in english.OBJECTS:
        return False
    restarts_clause = span.last in english.UNFINISHED and span.next in english.CLAUSE_STARTS
    short = span.length == 3 and restarts_clause and span.last not in english.DETERMINERS
    return span.fluent and (short or (span.length > 3 and span.opens_sentence))


def _is_long_retrace(span: _Span) -> bool:
    """We drove up to, we drove home very early."""
    mostly_retraced = span.retraced >= max(2, span.length - 2)
    whole_phrase = span.fluent and span.opens_phrase
    return mostly_retraced and whole_phrase and span.continues and span.last in english.UNFINISHED


def _is_restart(span: _Span) -> bool:
    """When you get a, when they call."""
    starts_clause = span.first in english.SUBORDINATORS or span.first in english.CLAUSE_STARTS
    dangles = span.last in english.DETERMINERS or span.last == "of" or span.last in english.SUBJECTS
    return starts_clause and dangles and span.retraced > 0 and span.fluent and span.length < 4


_RULES_AFTER_A_PAUSE = (
    _is_broken_off,
    _is_new_ending,
    _is_insertion,
    _is_postponed,
    _is_new_subject,
    _is_swap,
    _is_completed,
    _is_near_copy,
    _is_long_retrace,
    _is_restart,
)


def _ends_phrase(kept: list[SpokenWord], ahead: list[SpokenWord]) -> bool:
    """Go for it, it works. I told you, you know."""
    if [word.text for word in ahead[:2]] == ["you", "know"] and kept[-1].text not in english.CONJUNCTIONS:
        return not kept[-1].cut_off
    is_object = len(kept) > 1 and kept[-2].text in english.PREPOSITIONS and not kept[-2].pause
    return is_object and kept[-1].text in english.OBJECTS and ahead[0].text != kept[-2].text


def reparandum_length(kept: list[SpokenWord], ahead: list[SpokenWord]) -> int:
    """How many of the last words kept the speaker is about to say again, or 0."""
    last = kept[-1]
    if (last.text in english.OBJECTS or ahead[0].text == "you") and _ends_phrase(kept, ahead):
        return 0
    for length in range(1, min(len(kept), LONGEST_REPARANDUM) + 1):
        if kept[-length].text == ahead[0].text and _is_repetition(kept[-length:], ahead):
            return length
    if last.pause and last.text != ahead[0].text and last.text not in english.NEVER_REPLACED:
        spans = [_Span(kept, length + 1, ahead) for length in range(min(len(kept), _LONGEST_INEXACT))]
        for span in sorted(spans, key=lambda span: -span.aligned):
            if any(rule(span) for rule in _RULES_AFTER_A_PAUSE):
                return span.length
    contracted = (
        last.stem == ahead[0].stem and last.text != ahead[0].text and last.text in english.CLAUSE_STARTS
    )
    return int(last.cut_off or contracted)
