"""Tags for a text that is not a stored corpus. No Django."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from corpora.documents import Utterance, WordTag
from corpora.pipelines import DEFAULT_PIPELINE
from corpora.storage.tag_layers import TagLayer
from corpora.tagging.tagger import tag_utterances
from corpora.tokens import TokenText
from turnloom_core.foundation.console import OnProgress

UTTERANCES_AT_ONCE = 5000


def with_tags(
    text: TokenText, pipeline: str = DEFAULT_PIPELINE, progress: OnProgress | None = None
) -> TokenText:
    """The text with a fine-grained tag for each word. A text that has tags keeps them.

    spaCy sees the bare words, so it errs more often than on a stored corpus, which keeps its punctuation.
    """
    if text.tags is not None:
        return text

    def tagged() -> Iterator[list[WordTag]]:
        utterances = (Utterance(" ".join(words), words) for words in text.utterances())
        for done in range(0, text.utterance_count, UTTERANCES_AT_ONCE):
            if progress:
                progress(done, text.utterance_count, "Tagging")
            yield from tag_utterances(list(islice(utterances, UTTERANCES_AT_ONCE)), pipeline)

    tag_names, tags = TagLayer.of(tagged()).fine_tags()
    return replace(text, tags=tags, tag_names=tag_names)
