import pytest

from corpora.formats import read
from turnloom_core.foundation.errors import UserError


def test_a_release_of_a_newer_format_is_refused_and_ours_is_read(tmp_path):
    (tmp_path / "train.txt").write_text("Is the kettle on?\n")

    def documents(number):
        (tmp_path / "README.md").write_text(f"---\nturnloom_release_format: {number}\n---\n")
        with read([tmp_path]) as reading:
            return list(reading)

    assert len(documents(1)) == 1
    with pytest.raises(UserError, match="newer Turnloom"):
        documents(2)
