"""Models that were made elsewhere: an ARPA file, a saved model, or a Python class with `predict`."""

import hashlib
import pkgutil
import re
import runpy
import sys
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ValidationInfo

from modeling.evaluation.predictors import Predictor, failure_in_user_code
from modeling.lm import registry
from modeling.lm.files import load_model
from modeling.lm.model import Model
from modeling.lm.recipes import Part, Recipe
from modeling.lm.training import Training
from turnloom_core.foundation.errors import UserError

_CLASS = re.compile(r"(?:(?P<file>.+\.py)|[\w.]+):(?P<name>\w+)")


class External(Recipe):
    """Takes a recipe's place in an experiment. It has no registered kind, so no recipe can contain it."""

    tunes_on_dev: ClassVar[bool] = False

    name: str  # A model's file, "file.py:Class" or "package.module:Class".
    folder: Path
    path: Path | None  # None for a class in an importable module.
    class_name: str | None

    @property
    def kind(self) -> str:
        return "external"

    @cached_property
    def fingerprint(self) -> str:
        if self.path is None:
            return self.name
        with self.path.open("rb") as file:
            return f"{self.name}#{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"

    def train(self, training: Training) -> Model:
        raise UserError(f"{self.name} is a finished model, and cannot be trained.")

    def load(self) -> Model | Predictor:
        if self.path and not self.class_name:
            return load_model(self.path)
        # As for a script, the class can import the modules that lie beside it.
        folder = str(self.path.parent if self.path else self.folder)
        sys.path.append(folder)
        try:
            found = (
                runpy.run_path(str(self.path)).get(str(self.class_name))
                if self.path
                else pkgutil.resolve_name(self.name)
            )
            if isinstance(found, type) and hasattr(found, "predict"):
                return found()
        except ImportError as error:
            raise UserError(f"Cannot load {self.name}: {error}.") from error
        except Exception as error:
            raise failure_in_user_code(f"Loading {self.name}", error) from error
        finally:
            sys.path.remove(folder)
        raise UserError(f"{self.name} is not a class with a predict method.")


def _external(value: Any, info: ValidationInfo) -> Any:
    """Only a command has a folder, so a name from the site never reaches the disk."""
    if not isinstance(value, str) or value in registry.built_in_files():
        return value
    folder, looks_like_path = (info.context or {}).get("folder"), re.search("[./:]", value)
    if not (looks_like_path or (folder and (folder / value).is_file())):
        return value  # A misspelt recipe, which `Part` explains.
    if folder is None:
        raise ValueError(f"only an experiment given to a command can name a file or code, such as {value!r}")
    file, class_name = found.groups() if (found := _CLASS.fullmatch(value)) else (value, None)
    path = folder / Path(file).expanduser() if file else None
    if path and not path.is_file():
        raise ValueError(f"there is no file {path}")
    return External(name=value, folder=folder, path=path, class_name=class_name)


RecipeOrExternal = Annotated[Part, BeforeValidator(_external)]
