import sysconfig
from pathlib import Path

import click

from corpora.pipelines import DEFAULT_PIPELINE, installed_version
from corpora.tagging.install import install
from modeling.warm_up import compile_kernels
from turnloom_core.foundation.console import say


@click.command()
def prepare() -> None:
    """Compile the numerical kernels and fetch spaCy's pipeline. Run it after installing or upgrading.

    Without it, the first model waits for its kernels, and corpora are not tagged.
    """
    say("Compiling kernels. The first time takes about a minute.")
    compile_kernels()
    if not installed_version(DEFAULT_PIPELINE):
        say(f"Fetching spaCy's pipeline {DEFAULT_PIPELINE}")
        install(DEFAULT_PIPELINE, Path(sysconfig.get_path("purelib")))
    say("Turnloom is ready.")
