from dataclasses import replace

from corpora.documents import WordTag
from corpora.storage.tag_layers import FORMAT, TagLayer


def test_tags_come_back_whole_from_a_file_of_either_format(tmp_path):
    tags = [WordTag("café", "NOUN", "NN", ""), WordTag('"\n\t', "PUNCT", "''", "ORG")]
    layer = TagLayer.of([tags, tags[:1]])
    layer.save(tmp_path / "2")
    replace(FORMAT, version=1).write(tmp_path / "1", layer.table, [layer.rows, layer.starts])
    for stored in (TagLayer.load(tmp_path / name) for name in "12"):
        assert [WordTag(*stored.table[row]) for row in stored.rows] == [*tags, tags[0]]
        assert stored.counts("xpos") == {"NN": 2, "''": 1}
