import pytest

from corpora.documents import Markup
from corpora.models import Corpus
from corpora.provenance import Provenance
from corpora.storage.building import INDEX
from corpora.storage.versions import load_text
from corpora.versions.creating import create_version
from tests.corpora.site.conftest import dialogue
from turnloom_core.foundation.files import local_path


@pytest.mark.parametrize(
    ("markups", "profile", "name"),
    [
        ([Markup.TYPED], "aac", "punctuation/turn"),
        ([Markup.TYPED, Markup.SCRIPT, Markup.SPEECH], "verbatim", "punctuation/spoken"),
        ([Markup.SWITCHBOARD], "none", "spaces/given"),
    ],
)
def test_a_version_records_its_tokeniser_and_an_older_one_gets_the_same(db, markups, profile, name):
    documents = [dialogue(markup, f"Some {markup} text.", markup=markup) for markup in markups]
    version = create_version(Corpus(name="chats"), documents, Provenance(), profile)
    assert load_text(version).tokeniser.name == name
    index = local_path(f"{version.folder}/index")
    content, arrays = INDEX.read(index)
    assert content.pop("tokeniser") == name
    INDEX.write(index, content, arrays)
    assert load_text(version).tokeniser.name == name
