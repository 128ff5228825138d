"""An experiment as a TOML file: its name, corpora and title beside its options."""

import json
import re
import tomllib
from dataclasses import dataclass
from typing import Any

from turnloom_core.foundation.errors import UserError


@dataclass(frozen=True)
class ExperimentFile:
    experiment: str
    corpora: list[str]
    title: str
    options: dict[str, Any]


def parse_experiment_file(text: str, source: str) -> ExperimentFile:
    options = parse_toml(text, source)
    experiment, title = options.pop("experiment", "recipes"), options.pop("title", "")
    corpora = options.pop("corpora", [])
    if not (isinstance(experiment, str) and isinstance(title, str) and re.fullmatch(".{0,200}", title)):
        raise UserError(
            f"In {source}, `experiment` and `title` must each be a line of at most 200 characters."
        )
    if not (isinstance(corpora, list) and all(isinstance(name, str) for name in corpora)):
        raise UserError(f'In {source}, `corpora` must be a list of names, such as ["turk", "switchboard"].')
    return ExperimentFile(experiment, corpora, title, options)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        settings = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{source} is not valid TOML: {error}.") from error
    if "\\u0000" in json.dumps(settings, default=str):
        raise UserError(f"{source} spells a NUL, which no name or word can hold.")
    return settings
