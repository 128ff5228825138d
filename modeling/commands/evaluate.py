"""`turnloom evaluate`"""

import re
from pathlib import Path
from typing import Any

import click

from corpora.versions.sources import Source, resolve
from modeling.commands.inputs import find_model, not_blank, training_notes
from modeling.evaluation.results import Evaluation
from modeling.evaluation.settings import LARGEST_WINDOW, Settings
from modeling.lm.word_lists import core_words, read_word_list
from turnloom_core.foundation import console


def _turn_numbers(_context: click.Context, _option: click.Parameter, typed: str | None) -> tuple[int, ...]:
    if typed is not None and not re.fullmatch(r"\s*[0-9]{1,9}([,;\s]+[0-9]{1,9})*[,\s]*", typed):
        raise click.BadParameter("give turn numbers between commas, as in 2,4,6")
    return tuple(map(int, re.findall("[0-9]+", typed or "")))


@click.command()
@click.argument("model_name", metavar="MODEL")
@click.option("--test", "test_name", metavar="SOURCE", required=True, help="A stored corpus or a file.")
@click.option("--window", type=click.IntRange(1, LARGEST_WINDOW), default=5, show_default=True)
@click.option(
    "--core-words",
    "core_file",
    metavar="FILE",
    callback=not_blank,
    help="Words that are neither shown nor counted.",
)
@click.option("--fringe", is_flag=True, help="The same, with Turnloom's own core list.")
@click.option("--turns", callback=_turn_numbers, metavar="2,4,6", help="Type only these turns.")
@click.option("--no-repeats", is_flag=True, help="Do not show again a word that was passed over.")
@click.option(
    "--baseline",
    metavar="MODEL",
    callback=not_blank,
    help="Also give the gain over this model, with a paired test.",
)
@click.option("--folds", type=int, is_flag=False, flag_value=11, help="Cross-validate; MODEL is a recipe.")
@console.json_option
def evaluate(
    model_name: str,
    test_name: str,
    window: int,
    core_file: str | None,
    fringe: bool,
    turns: tuple[int, ...],
    no_repeats: bool,
    baseline: str | None,
    folds: int | None,
    as_json: bool,
) -> None:
    """Measure the keystroke savings and perplexity of MODEL: a file, an ARPA file or a stored model.

    With --folds (11 unless a number is given), MODEL and the baseline are recipes, and each part of
    SOURCE is typed with a model trained on the others.
    """
    if core_file and fringe:
        raise click.UsageError("Give either --core-words or --fringe.")
    core = read_word_list(Path(core_file)) if core_file else core_words() if fringe else ()
    settings = Settings(window, core, turns, repeat=not no_repeats)
    # First, so that a mistyped name does not throw away a long evaluation.
    compared = _measure(baseline, test_name, settings, folds)[0] if baseline else None
    result, test, notes = _measure(model_name, test_name, settings, folds)
    figures = result.summary()
    if figures["keystroke_savings"] is None:
        raise click.ClickException(
            "Every word of the test text is a core word, so there is nothing to count."
        )
    if compared and (gain := result.savings_gain(compared)):
        value, low, high = gain.difference
        figures |= {
            "gain": value,
            "gain_interval": None if low is None else [low, high],
            "p_value": gain.p_value,
        }
    figures["signature"] = f"{figures.pop('signature')}|source:{test.signature}"
    notes += [f"The test text is {test.label}."] if test.label else []
    console.show(figures | {"notes": notes} if as_json else _for_reading(figures, notes), as_json)


def _measure(
    name: str, test_name: str, settings: Settings, folds: int | None
) -> tuple[Evaluation, Source, list[str]]:
    with console.progress("Evaluating") as progress:
        if folds is None:
            from modeling.evaluation import simulator

            model, test = find_model(name), resolve(test_name, "test")
            notes = model.notes + training_notes(model)
            return simulator.evaluate(model, test.text, settings, progress), test, notes
        from modeling.evaluation.folds import cross_validate
        from modeling.lm.recipes import load_recipe

        recipe = load_recipe(name)
        test = resolve(test_name, "all", tagged=recipe.needs_tags, progress=progress)
        return cross_validate(recipe, test.text, settings, folds=folds, progress=progress), test, []


def _for_reading(figures: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    shown = {
        key: f"{value[0]:.2f} to {value[1]:.2f} (95%)" if type(value) is list else value
        for key, value in figures.items()
    }
    return shown | {"oov_rate": f"{figures['oov_rate']:.2%}"} | ({"notes": " ".join(notes)} if notes else {})
