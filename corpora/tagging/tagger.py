"""Runs a spaCy pipeline over sentences and maps its tokens onto a typist's words. No Django."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import spacy
from spacy.tokens import Doc
from threadpoolctl import threadpool_limits

from corpora.arrays.threads import core_count
from corpora.documents import Utterance, WordTag
from corpora.tagging import DEFAULT_PIPELINE, pipeline_signature
from corpora.tagging.encoder import accelerate
from corpora.tagging.entities import EntityDecoder, can_decode
from turnloom_core.foundation.errors import UserError

BATCH_WORDS = 4000
# Beyond four, threads only queue for the rule-based components, which hold the GIL.
THREADS = min(core_count(), 4)


@cache
def load_pipeline(pipeline: str) -> Callable[[list[str]], list[Doc]]:
    """A function that annotates a batch of sentences as `nlp.pipe` would."""
    pipeline_signature(pipeline)  # Refuses anything that is not an installed package.
    nlp = spacy.load(pipeline)
    if not {"tagger", "morphologizer"} & set(nlp.pipe_names):
        raise UserError(f"spaCy's pipeline {pipeline} has no part-of-speech tagger. Name another.")
    accelerate(nlp)
    find_entities = EntityDecoder(nlp) if can_decode(nlp) else None

    def annotate(sentences: list[str]) -> list[Doc]:
        # The parser works through a quarter of a batch at a time.
        docs = list(
            nlp.pipe(sentences, batch_size=4 * len(sentences), disable=["ner"] if find_entities else [])
        )
        if find_entities:
            find_entities(docs)
        return docs

    return annotate


def tag_utterances(utterances: Sequence[Utterance], pipeline: str = DEFAULT_PIPELINE) -> list[list[WordTag]]:
    """One tag for each word of each utterance."""
    annotate = load_pipeline(pipeline)

    def tag_batch(batch: list[Utterance]) -> list[list[WordTag]]:
        docs = annotate([utterance.text for utterance in batch])
        return [word_tags(doc, utterance) for doc, utterance in zip(docs, batch, strict=True)]

    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(THREADS) as pool:
        return [tags for batch in pool.map(tag_batch, _batches(utterances)) for tags in batch]


def _batches(utterances: Sequence[Utterance]) -> list[list[Utterance]]:
    batches: list[list[Utterance]] = []
    words = BATCH_WORDS
    for utterance in utterances:
        if words >= BATCH_WORDS:
            batches.append([])
            words = 0
        batches[-1].append(utterance)
        words += len(utterance.words)
    return batches


def word_tags(doc: Doc, utterance: Utterance) -> list[WordTag]:
    """A word that spaCy cuts up ("didn't") joins its pieces' fine tags and takes the rest from the first."""
    tokens = list(doc)
    starts = [token.idx for token in tokens]
    tags = []
    for word, (start, end) in zip(utterance.words, utterance.spans(), strict=True):
        pieces = tokens[bisect_right(starts, start) - 1 : bisect_left(starts, end)]
        if len(pieces) > 1:
            pieces = [piece for piece in pieces if not piece.is_punct] or pieces
        first = pieces[0]
        if "-" in word and len(pieces) > 1:
            tags.append(WordTag(word.lower(), pieces[-1].pos_, pieces[-1].tag_, first.ent_type_))
        else:
            xpos = "+".join(piece.tag_ for piece in pieces[:3])
            tags.append(WordTag(first.lemma_, first.pos_, xpos, first.ent_type_))
    return tags
