"""Protection for stored models that were trained before personal details were masked."""

from functools import lru_cache
from typing import TYPE_CHECKING

from corpora.models import CorpusVersion
from corpora.personal_details import RULES_VERSION
from corpora.versions.store import open_version
from modeling.models import Build
from turnloom_core.foundation.files import local_path

if TYPE_CHECKING:
    from modeling.lm.model import Model

# A new build records this among its figures.
MASKING = {"masking_rules": RULES_VERSION}


def is_masked(build: Build) -> bool:
    return MASKING.items() <= build.figures.items()


def unmasked_words(build: Build) -> frozenset[str]:
    """The folded words that it may have learnt from personal details. Never offer or export them."""
    return frozenset() if is_masked(build) else _words_behind(build.file)


def load_build(build: Build) -> "Model":
    """Its model, which withholds `unmasked_words` from every list and export."""
    from modeling.lm.files import load_model

    model = load_model(local_path(build.file))
    if words := unmasked_words(build):
        return model.labelled(model.dictionary, {**(model.origin or {}), "private_words": words})
    return model


@lru_cache(maxsize=16)
def _words_behind(file: str) -> frozenset[str]:
    versions = CorpusVersion.objects.filter(builds__file=file)
    return frozenset().union(*(open_version(version).detail_words() for version in versions))
