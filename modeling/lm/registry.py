"""The kinds of recipe and the built-in recipes. A kind's code is imported only when it is used."""

import pkgutil
from pathlib import Path
from typing import Any

RECIPES = {
    "katz": "ngram.recipes:Katz",
    "kneser-ney": "ngram.recipes:KneserNey",
    "limited-domain": "limited_domain:LimitedDomain",
    "mixture": "adaptive.mixing.recipes:MixtureRecipe",
    "mixed-domain": "adaptive.mixing.recipes:MixedDomain",
    "rescored": "adaptive.rescoring.recipe:RescoredRecipe",
    "topic-ngrams": "adaptive.topics.ngrams:TopicNgramsRecipe",
    "cache": "adaptive.word_cache:WordCacheRecipe",
    "pos": "adaptive.pos.recipe:PosRecipe",
    "on-sources": "partner.sources:OnSources",
    "two-sided": "partner.two_sided:TwoSidedRecipe",
    "hearing": "partner.hearing:HearingRecipe",
    "keyword": "partner.keyword:KeywordRecipe",
    "recurrent": "neural.recurrent.recipe:RecurrentRecipe",
    "transformer": "neural.pretrained.recipe:TransformerRecipe",
}
_KINDS = {f"modeling.lm.{path}": kind for kind, path in RECIPES.items()}


def class_path(instance: object) -> str:
    return f"{type(instance).__module__}:{type(instance).__name__}"


def recipe_class(kind: str) -> Any:
    return pkgutil.resolve_name(f"modeling.lm.{RECIPES[kind]}")


def recipe_kind(recipe: object) -> str:
    return _KINDS[class_path(recipe)]


def built_in_files() -> dict[str, Path]:
    """Each built-in recipe is `built_in/NAME.toml` in its family's package."""
    paths = Path(__file__).parent.glob("*/built_in/*.toml")
    return dict(sorted((path.stem, path) for path in paths))
