"""The cleaning steps, and the named lists of them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from corpora.cleaning import characters, disfluencies, mail, marked_repairs, online, repairs, sentences
from corpora.cleaning.casing import Casing
from corpora.cleaning.transcription import TRANSCRIPTION_MARKS
from corpora.documents import Markup
from corpora.tokeniser import RAW_TEXT, WordBreaks
from turnloom_core.foundation.errors import UserError


class CleaningStep(NamedTuple):
    name: str
    description: str
    rewrites: dict[Markup, Callable[[str], str]]  # A turn with another markup skips the step.
    removes_words: bool = True
    hidden_from_tagger: bool = False  # Such steps come last, and keep the words and their order.


class CleaningProfile(NamedTuple):
    description: str
    runs: Callable[[str], bool]  # Whether it runs the step of this name.
    word_breaks: WordBreaks = WordBreaks.PUNCTUATION


PROFILES = {
    "aac": CleaningProfile("What a person would type, as in Trnka and McCoy 2007.", lambda step: True),
    "verbatim": CleaningProfile(
        "As aac, but fillers and speech repairs stay.",
        lambda step: step not in ("marked-repairs", "repairs", "fillers", "false-starts"),
    ),
    "none": CleaningProfile(
        "Text as it is, with words split at spaces.", lambda step: step == "sentences", WordBreaks.SPACES
    ),
}
_WRITTEN = (Markup.PROSE, Markup.EMAIL, Markup.POST)
_UNMARKED_SPEECH = (Markup.SPEECH, Markup.SANTA_BARBARA, Markup.CALLHOME, Markup.CHAT)
_SPEECH = (*_UNMARKED_SPEECH, Markup.SWITCHBOARD)


def profile_named(name: str) -> CleaningProfile:
    if name not in PROFILES:
        raise UserError(f"Unknown cleaning profile {name!r}. Choose from {', '.join(PROFILES)}.")
    return PROFILES[name]


def _drop_punctuation(text: str) -> str:
    return "\n".join([" ".join(RAW_TEXT.words(line)) for line in text.split("\n")])


def all_steps(casing: Casing) -> tuple[CleaningStep, ...]:
    """In the order they run. `modeling.lm.typed_text` runs those for typed turns too."""
    return (
        CleaningStep(
            "characters",
            "Curly quotes, accents, HTML entities and garbled characters are each spelt one way.",
            dict.fromkeys(Markup, characters.tidy_characters),
            removes_words=False,
        ),
        CleaningStep(
            "quoted-replies",
            "Quoted and forwarded messages are removed.",
            {Markup.EMAIL: mail.strip_earlier_messages, Markup.POST: mail.strip_quoted_lines},
        ),
        CleaningStep(
            "pasted-articles",
            "News articles pasted into an email are removed.",
            dict.fromkeys([Markup.EMAIL], mail.strip_pasted_articles),
        ),
        CleaningStep(
            "signatures",
            "Signatures, disclaimers and attachment names are removed.",
            dict.fromkeys([Markup.EMAIL], mail.strip_signature),
        ),
        CleaningStep(
            "marked-repairs",
            "Speech repairs that the transcribers marked are removed.",
            {
                Markup.SWITCHBOARD: marked_repairs.strip_switchboard_repairs,
                Markup.CHAT: marked_repairs.strip_chat_repairs,
            },
        ),
        CleaningStep(
            "markup",
            "Transcription marks, noises, stage directions and Markdown are removed. "
            "A mark counts as a word.",
            {**TRANSCRIPTION_MARKS, Markup.POST: online.strip_markdown},
        ),
        CleaningStep(
            "links",
            "Links, email addresses, mentions and trailing hashtags are removed.",
            dict.fromkeys([Markup.TYPED, *_WRITTEN], online.strip_links),
        ),
        CleaningStep(
            "symbols",
            "A lone & or @ is spelt out.",
            dict.fromkeys([Markup.TYPED, *_WRITTEN], online.spell_symbols),
            removes_words=False,
        ),
        CleaningStep(
            "sentences",
            "Prose and transcripts are cut into sentences. A typed turn stays one utterance.",
            {markup: partial(sentences.split_sentences, markup=markup) for markup in Markup},
            removes_words=False,
        ),
        CleaningStep(
            "asides",
            "Parentheticals and quotations become sentences of their own.",
            dict.fromkeys(_WRITTEN, sentences.lift_asides),
        ),
        CleaningStep(
            "figures",
            "Table rows and other lines that are mostly digits are removed.",
            dict.fromkeys(_WRITTEN, sentences.drop_figures),
        ),
        CleaningStep(
            "contractions",
            "Contractions that were split (ca n't) are joined.",
            dict.fromkeys(Markup, characters.rejoin_contractions),
            removes_words=False,
        ),
        CleaningStep(
            "repairs",
            "Cut-off words, repetitions and words replaced after a pause are removed.",
            {
                **dict.fromkeys(_UNMARKED_SPEECH, repairs.strip_repairs),
                Markup.SWITCHBOARD: disfluencies.strip_cut_off_words,
                Markup.SCRIPT: disfluencies.strip_stutters,
            },
        ),
        CleaningStep(
            "fillers",
            "Uh, um and the like are removed. Yeah and uh-huh stay.",
            dict.fromkeys([*_SPEECH, Markup.SCRIPT], disfluencies.strip_fillers),
        ),
        CleaningStep(
            "false-starts",
            "Sentences abandoned within three words are removed.",
            dict.fromkeys(_SPEECH, disfluencies.strip_false_starts),
        ),
        CleaningStep(
            "shouting",
            "Words in capitals and headlines get their usual case. Acronyms stay.",
            dict.fromkeys(Markup, casing.fix_shouting),
            removes_words=False,
        ),
        CleaningStep(
            "casing",
            "A sentence's first word is lowered unless it is a name, and I is capitalised.",
            dict.fromkeys(Markup, casing.lower_first_words),
            removes_words=False,
            hidden_from_tagger=True,
        ),
        CleaningStep(
            "punctuation",
            "Punctuation between words is dropped.",
            dict.fromkeys(Markup, _drop_punctuation),
            removes_words=False,
            hidden_from_tagger=True,
        ),
    )
