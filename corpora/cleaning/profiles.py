"""The cleaning steps, and the named lists of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from corpora.cleaning import characters, disfluencies, mail, marked_repairs, online, repairs, sentences
from corpora.cleaning.casing import Casing
from corpora.cleaning.transcription import TRANSCRIPTION_MARKS
from corpora.documents import Markup
from corpora.words import WORD
from turnloom_core.foundation.errors import UserError

Rewrite = Callable[[str], str]


@dataclass(frozen=True)
class Step:
    name: str
    description: str
    # What the step does to a turn with this markup, if anything.
    rewrite: Callable[[Markup, Casing], Rewrite | None]
    removes_words: bool = True
    hidden_from_tagger: bool = False  # Such steps come last, and keep the words and their order.


class Profile(NamedTuple):
    description: str
    steps: tuple[Step, ...]


def _by_markup(rewrites: dict[Markup, Rewrite]) -> Callable[[Markup, Casing], Rewrite | None]:
    return lambda markup, casing: rewrites.get(markup)


def _only(markups: Collection[Markup], rewrite: Rewrite) -> Callable[[Markup, Casing], Rewrite | None]:
    return _by_markup(dict.fromkeys(markups, rewrite))


def _drop_punctuation(text: str) -> str:
    return "\n".join([" ".join(WORD.findall(line, concurrent=False)) for line in text.split("\n")])


_WRITTEN = (Markup.PROSE, Markup.EMAIL, Markup.POST)
_UNMARKED_SPEECH = (Markup.SPEECH, Markup.SANTA_BARBARA, Markup.CALLHOME, Markup.CHAT)
_SPEECH = (*_UNMARKED_SPEECH, Markup.SWITCHBOARD)

_SENTENCES = Step(
    "sentences",
    "Prose and transcripts are cut into sentences. A typed turn stays one utterance.",
    lambda markup, casing: lambda text: sentences.split_sentences(text, markup),
    removes_words=False,
)
_AAC = (
    Step(
        "characters",
        "Curly quotes, accents, HTML entities and garbled characters are each spelt one way.",
        _only(tuple(Markup), characters.tidy_characters),
        removes_words=False,
    ),
    Step(
        "quoted-replies",
        "Quoted and forwarded messages are removed.",
        _by_markup({Markup.EMAIL: mail.strip_earlier_messages, Markup.POST: mail.strip_quoted_lines}),
    ),
    Step(
        "pasted-articles",
        "News articles pasted into an email are removed.",
        _only([Markup.EMAIL], mail.strip_pasted_articles),
    ),
    Step(
        "signatures",
        "Signatures, disclaimers and attachment names are removed.",
        _only([Markup.EMAIL], mail.strip_signature),
    ),
    Step(
        "marked-repairs",
        "Speech repairs that the transcribers marked are removed.",
        _by_markup(
            {
                Markup.SWITCHBOARD: marked_repairs.strip_switchboard_repairs,
                Markup.CHAT: marked_repairs.strip_chat_repairs,
            }
        ),
    ),
    Step(
        "markup",
        "Transcription marks, noises, stage directions and Markdown are removed. A mark counts as a word.",
        _by_markup({**TRANSCRIPTION_MARKS, Markup.POST: online.strip_markdown}),
    ),
    Step(
        "links",
        "Links, email addresses, mentions and trailing hashtags are removed.",
        _only([Markup.TYPED, *_WRITTEN], online.strip_links),
    ),
    Step(
        "symbols",
        "A lone & or @ is spelt out.",
        _only([Markup.TYPED, *_WRITTEN], online.spell_symbols),
        removes_words=False,
    ),
    _SENTENCES,
    Step(
        "asides",
        "Parentheticals and quotations become sentences of their own.",
        _only(_WRITTEN, sentences.lift_asides),
    ),
    Step(
        "figures",
        "Table rows and other lines that are mostly digits are removed.",
        _only(_WRITTEN, sentences.drop_figures),
    ),
    Step(
        "contractions",
        "Contractions that were split (ca n't) are joined.",
        _only(tuple(Markup), characters.rejoin_contractions),
        removes_words=False,
    ),
    Step(
        "repairs",
        "Cut-off words, repetitions and words replaced after a pause are removed.",
        _by_markup(
            {
                **dict.fromkeys(_UNMARKED_SPEECH, repairs.strip_repairs),
                Markup.SWITCHBOARD: disfluencies.strip_cut_off_words,
                Markup.SCRIPT: disfluencies.strip_stutters,
            }
        ),
    ),
    Step(
        "fillers",
        "Uh, um and the like are removed. Yeah and uh-huh stay.",
        _only([*_SPEECH, Markup.SCRIPT], disfluencies.strip_fillers),
    ),
    Step(
        "false-starts",
        "Sentences abandoned within three words are removed.",
        _only(_SPEECH, disfluencies.strip_false_starts),
    ),
    Step(
        "shouting",
        "Words in capitals and headlines get their usual case. Acronyms stay.",
        lambda markup, casing: casing.calm_shouting,
        removes_words=False,
    ),
    Step(
        "casing",
        "A sentence's first word is lowered unless it is a name, and I is capitalised.",
        lambda markup, casing: casing.lower_first_words,
        removes_words=False,
        hidden_from_tagger=True,
    ),
    Step(
        "punctuation",
        "Punctuation between words is dropped.",
        _only(tuple(Markup), _drop_punctuation),
        removes_words=False,
        hidden_from_tagger=True,
    ),
)
_REPAIR_STEPS = ("marked-repairs", "repairs", "fillers", "false-starts")

PROFILES = {
    "aac": Profile("What a person would type, as in Trnka and McCoy 2007.", _AAC),
    "verbatim": Profile(
        "As aac, but fillers and speech repairs stay.",
        tuple(step for step in _AAC if step.name not in _REPAIR_STEPS),
    ),
    "none": Profile("Text as it is, with words split at spaces.", (_SENTENCES,)),
}


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise UserError(f"Unknown cleaning profile {name!r}. Choose from {', '.join(PROFILES)}.")
    return PROFILES[name]
