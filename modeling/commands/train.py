"""`turnloom train`"""

from pathlib import Path

import click

from corpora.versions.sources import resolve
from modeling.commands.inputs import check_output, credited, not_blank, output_option, training_notes
from modeling.lm.files import save_model
from modeling.lm.recipes import built_in_recipes, load_recipe
from modeling.lm.training import Training
from turnloom_core.foundation import console


class _ListsRecipes(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Built-in recipes"):
            formatter.write_dl(list(built_in_recipes().items()))


@click.command(cls=_ListsRecipes)
@click.argument("recipe_name", metavar="RECIPE")
@click.option("--train", "names", metavar="SOURCE", multiple=True, required=True, help="May be repeated.")
@click.option(
    "--dev", metavar="SOURCE", callback=not_blank, help="Text to tune weights on. Otherwise some is held out."
)
@click.option("--order", type=click.IntRange(1, 6), help="For every n-gram model in the recipe.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@output_option
@console.json_option
def train(
    recipe_name: str,
    names: tuple[str, ...],
    dev: str | None,
    order: int | None,
    seed: int,
    output: Path,
    as_json: bool,
) -> None:
    """Train a model from RECIPE, a built-in name or a TOML file.

    A SOURCE is a stored corpus (NAME or NAME:SPLIT) or a file with one cleaned utterance a line.
    An output whose name ends in .arpa or .arpa.gz is written as an ARPA file.
    """
    recipe = load_recipe(recipe_name)
    recipe = recipe.with_order(order) if order else recipe
    check_output(output, [recipe_name, dev, *names])
    with console.progress("Training") as progress:
        sources = [resolve(name, "train", tagged=recipe.needs_tags, progress=progress) for name in names]
        held_out = resolve(dev, "dev", tagged=recipe.needs_tags, progress=progress).text if dev else None
        texts = [source.text for source in sources]
        training = Training(texts, held_out, seed=seed, progress=progress, checkpoints=output.parent)
        model = credited(training.train(recipe), sources)
    save_model(model, output)
    for note in training_notes(model):
        console.say(note)
    facts = {"model": str(output), "recipe": recipe_name, "words": sum(text.word_count for text in texts)}
    details = model.describe() if as_json or not model.parts() else {}  # `model show` has room for parts.
    console.show({**facts, "vocabulary": len(model.vocabulary.spelt_words), **details}, as_json)
