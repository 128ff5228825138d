"""The options by which a command chooses the words to withhold."""

from pathlib import Path

import click

from modeling.lm.word_lists import read_word_list


def _read_lists(_context: click.Context, _option: click.Parameter, paths: tuple[Path, ...]) -> list[str]:
    return [word for path in paths for word in read_word_list(path)]


withhold_option = click.option(
    "--withhold", metavar="WORD", multiple=True, help="Never offer this word. A * at an end is any letters."
)
withhold_file_option = click.option(
    "--withhold-file",
    "listed",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_read_lists,
    help="Never offer the words in this file.",
)
