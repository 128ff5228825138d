"""The format number in a release's README, so that an older Turnloom does not misread a newer release."""

import re

from corpora.formats.input_file import InputFile
from turnloom_core.foundation.errors import UserError

KEY = "turnloom_release_format"
NUMBER = 1


def refuse_newer(readme: InputFile) -> None:
    mark = readme.is_text and re.search(rf"^{KEY}: ([0-9]{{1,9}})$", readme.head, re.MULTILINE)
    if mark and int(mark[1]) > NUMBER:
        raise UserError(f"{readme.name} belongs to a release by a newer Turnloom. Upgrade, then import it.")
