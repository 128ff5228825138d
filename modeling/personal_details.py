"""Keeps personal details out of the models and reports that were made before details were masked."""

from operator import attrgetter
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from corpora.models import CorpusVersion
from corpora.personal_details import RULES_VERSION
from corpora.storage.versions import open_version
from modeling.models import ModelVersion

# A new model version records this among its figures.
MASKING = {"masking_rules": RULES_VERSION}


class PersonalDetails(NamedTuple):
    words: set[str]  # The folded words that could give a detail away.
    utterances: dict[tuple[str, ...], list[str]]  # Each utterance that has a detail, and its masked form.


@cached(LRUCache(16), key=attrgetter("folder"), lock=Lock())
def details_in(source: CorpusVersion) -> PersonalDetails:
    files, utterances = open_version(source), dict[tuple[str, ...], list[str]]()
    for shard, masked in enumerate(files.all_tokens()):
        chosen = np.logical_or.reduceat(masked.placeholders(), masked.utterance_starts[:-1])
        before, after = (text.keep_utterances(chosen) for text in (files.unmasked_tokens(shard), masked))
        utterances.update(zip(map(tuple, before.utterances()), after.utterances(), strict=True))
    return PersonalDetails(files.detail_words(), utterances)


def is_masked(version: ModelVersion) -> bool:
    return MASKING.items() <= version.figures.items()


def unmasked_words(version: ModelVersion) -> frozenset[str]:
    """The folded words that a model may have learnt from personal details. Never offer or export them."""
    versions = [] if is_masked(version) else version.versions.all()
    return frozenset().union(*(details_in(source).words for source in versions))
