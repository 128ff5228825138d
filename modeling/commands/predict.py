"""`turnloom predict`"""

from typing import Any

import click

from modeling import library
from modeling.commands.inputs import withhold_file_option, withhold_option
from modeling.lm.model import Model
from turnloom_core.foundation import console


@click.command()
@click.argument("model_name", metavar="MODEL")
@click.argument("text")
@click.option("--partner", metavar="TEXT", help="What the partner has just said.")
@click.option("--window", type=click.IntRange(1, 1000), default=5, show_default=True)
@click.option("--sources", is_flag=True, help="Also name the documents that a topic model is drawing on.")
@click.option("--allow-obscenities", is_flag=True, help="Also offer swear words and slurs.")
@withhold_option
@withhold_file_option
@console.json_option
def predict(
    model_name: str,
    text: str,
    partner: str | None,
    window: int,
    sources: bool,
    allow_obscenities: bool,
    withhold: tuple[str, ...],
    listed: list[str],
    as_json: bool,
) -> None:
    """Suggest completions of TEXT's last word, or the next word if TEXT ends in a space."""
    model, history = library.load_model(model_name), [(True, partner)] if partner else []
    found = library.predict(
        model, text, history, window, allow_obscenities=allow_obscenities, withhold=[*withhold, *listed]
    )
    words, probabilities = [each.word for each in found], [each.probability for each in found]
    documents = _documents(model, text, history) if sources else []
    if as_json:
        console.show(
            {"words": words, "probabilities": probabilities} | ({"sources": documents} if sources else {}),
            as_json,
        )
        return
    for line in [*words, *("{share:.0%} from {name} in {source}".format(**each) for each in documents)]:
        click.echo(line)


def _documents(model: Model, text: str, history: list[tuple[bool, str]]) -> list[dict[str, Any]]:
    from modeling.lm.adaptive.topics.documents import influential_documents
    from modeling.lm.typed_text import typed_context

    origin = model.origin or {}
    names = dict(enumerate(origin.get("sources") or origin.get("train", [])))
    return [
        {"source": names.get(found.source), "name": found.name, "share": found.share}
        for found in influential_documents(model, typed_context(model, text, history)[0])
    ]
