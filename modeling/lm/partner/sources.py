"""A part of a mixture that learns from only some sources, such as those that have two sides."""

from pydantic import Field, PositiveInt

from modeling.lm.held_out import with_dev
from modeling.lm.model import Model
from modeling.lm.recipes import Part, Recipe
from modeling.lm.training import Training
from turnloom_core.foundation.errors import UserError


class OnSources(Recipe):
    sources: tuple[PositiveInt, ...] = Field(min_length=1)  # Counted from 1, in the order they were given.
    model: Part

    def train(self, training: Training) -> Model:
        if max(self.sources) > len(training.sources):
            raise UserError(
                f"The recipe names source {max(self.sources)}, but was given only {len(training.sources)}."
            )
        # It is still tuned for the first source, whether or not it learns from it.
        trial = with_dev(training) if self.model.uses_dev else training
        return trial.on([trial.sources[number - 1] for number in self.sources]).train(self.model)
