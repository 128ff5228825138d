"""The word lists behind the repair rules, in lower case."""

from corpora.cleaning.rules import word_set

EDITING_PHRASES = {("you", "know"), ("i", "mean")}
# Responses are not part of the sentence, so a pause after one is no sign of a repair.
RESPONSES = word_set(
    """yeah yes yep yup no nope right okay ok oh ah ooh well sure exactly absolutely great good true wow huh
    uh-huh huh-uh mhm mhmm uhuh mm-hmm um-hum bye hi hello hey please thanks sorry alright"""
)
NEVER_REPLACED = RESPONSES | {"know"}
NUMBERS = word_set(
    """zero two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy
    eighty ninety"""
)
# Words that people repeat on purpose.
DOUBLED = (
    RESPONSES
    | NUMBERS
    | word_set(
        """very really real many much more long far big little tiny old bad way years over again never ever
        ha ho blah da la boo night knock now wait quick lots et cetera"""
    )
)
# Grammar puts these side by side ("the one that that man had"), so only a pause makes them a repair.
DOUBLED_BY_GRAMMAR = word_set("that had do her on")

SUBJECTS = word_set("i we he she they")
CONTRACTED = frozenset(
    f"{word}'{ending}"
    for word in SUBJECTS | word_set("it you that there what who")
    for ending in ("m", "s", "re", "ve", "ll", "d")
)
CLAUSE_STARTS = SUBJECTS | CONTRACTED | word_set("it you there")
OBJECTS = word_set("it you")
DETERMINERS = word_set("the a an my our your their its every")
PREPOSITIONS = word_set("of to in on at for with from by into about as than")
CONJUNCTIONS = word_set("and but or so")
QUESTION_WORDS = word_set("what when how where who why")
SUBORDINATORS = QUESTION_WORDS | word_set("if because whether which")
ADVERBS = word_set("just not really never very even still always also actually probably")
_AUXILIARIES = word_set(
    """am is are was were be been being have has had can could would will should might must don't doesn't
    didn't can't couldn't wouldn't won't isn't aren't wasn't weren't haven't hasn't"""
)
# A phrase that stops at one of these was not finished.
UNFINISHED = (SUBJECTS | CONTRACTED | DETERMINERS | PREPOSITIONS | ADVERBS | _AUXILIARIES) | word_set(
    "kind sort got get gonna some if you did think all"
)
FUNCTION_WORDS = (UNFINISHED | CLAUSE_STARTS | CONJUNCTIONS | SUBORDINATORS) | word_set(
    "that this these those his"
)
PRO_VERBS = word_set("did have")
MAY_END_A_PHRASE = word_set("is was on in from")
TAKE_A_CLAUSE = SUBORDINATORS | {"think", "so"}

_PLACES = PREPOSITIONS - word_set("of about to as than")
_FINITE = _AUXILIARIES - word_set("have had be been")
# After a pause, any of the second words takes the place of one of the first.
REPLACEMENTS = {
    word: replacements
    for words, replacements in (
        (SUBJECTS, CLAUSE_STARTS | DETERMINERS | SUBORDINATORS | {"this", "that"}),
        (CONTRACTED, CONTRACTED | {"this"}),
        (QUESTION_WORDS, QUESTION_WORDS),
        (DETERMINERS, DETERMINERS | SUBORDINATORS | {"this", "that"}),
        (CONJUNCTIONS, CONJUNCTIONS - {"so"}),
        (_PLACES, _PLACES),
        (_FINITE, _FINITE),
    )
    for word in words
}
