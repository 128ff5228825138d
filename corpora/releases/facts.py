"""What a release says about its corpus, without the ids that its documents have lost."""

import re

from corpora.models import CorpusVersion
from corpora.personal_details.finding import find_details, masked_text
from corpora.provenance import Provenance
from corpora.releases.exports import Choice

# How an import describes its source when nobody else does. Later imports add theirs after a semicolon.
_FILE_NAMES = re.compile(r"(?:^|(?<=; ))Imported from .*?(?=; |\Z)", re.DOTALL)


def released_name(version: CorpusVersion, choice: Choice) -> str:
    """A corpus is often named after its file."""
    return _without_details(version.corpus.name) if choice.pseudonymous else version.corpus.name


def released_facts(version: CorpusVersion, choice: Choice) -> Provenance:
    """The licence, credit and consent were written to be passed on, so they stay as they are."""
    facts = version.facts
    if not choice.pseudonymous:
        return facts
    source = _without_details(_FILE_NAMES.sub("Imported from files", facts.source))
    return facts.model_copy(update={"source": source})


def _without_details(text: str) -> str:
    return masked_text(text, [detail for detail in find_details(text) if detail.kind != "link"])
