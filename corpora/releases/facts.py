"""The name and provenance that a release shows. A pseudonymous one hides file names and personal details."""

from corpora.models import CorpusVersion
from corpora.personal_details.finding import find_details, masked_text
from corpora.provenance import Provenance
from corpora.releases.exports import Choice


def released_name(version: CorpusVersion, choice: Choice) -> str:
    """A corpus is often named after its file."""
    return _without_details(version.corpus.name) if choice.pseudonymous else version.corpus.name


def released_facts(version: CorpusVersion, choice: Choice) -> Provenance:
    """The licence, credit and consent were written to be passed on, so they stay as they are."""
    facts = version.facts
    if not choice.pseudonymous:
        return facts
    files = ("files",) if facts.imported_from else ()
    return facts.model_copy(update={"source": _without_details(facts.source), "imported_from": files})


def _without_details(text: str) -> str:
    return masked_text(text, [detail for detail in find_details(text) if detail.kind != "link"])
