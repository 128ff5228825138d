"""What a study will cost and how many people it needs: from the researcher's guesses, then from the facts."""

import math
from dataclasses import dataclass
from decimal import Decimal

from collection.models import Dialogue, Study
from collection.models.studies import CENT
from collection.workflow import budget
from collection.workflow.budget import PRIOR_ITEMS


@dataclass(frozen=True)
class Forecast:
    """For the whole study, what has been done included. Cost and budget include fees."""

    items: int
    assignments: int
    fewest_people: int
    cost: Decimal
    fees: Decimal
    hourly_pay: Decimal
    budget_needed: Decimal


def forecast(study: Study) -> Forecast:
    items_left = (budget.slots_left(study) - _uploaded_turns_to_come(study)) * budget.items_per_slot(study)
    places_left = items_left / study.items_per_assignment
    # The last dialogues need different people, who find too few items to fill an assignment.
    short = Decimal(study.items_per_dialogue) / 2 if items_left else Decimal(0)
    cost = budget.spent(study) + (places_left + (0 if study.pays_by_item else short)) * study.place_cost
    assignments = study.assignments_worked + math.ceil(places_left + short)
    seconds = (study.seconds_worked + PRIOR_ITEMS * study.seconds_per_item) / (
        study.items_answered + PRIOR_ITEMS
    )
    return Forecast(
        items=study.items_answered + math.ceil(items_left),
        assignments=assignments,
        fewest_people=max(math.ceil(assignments / study.assignments_per_person), study.items_per_dialogue),
        cost=cost.quantize(CENT),
        fees=(cost * study.fee_percent / (100 + study.fee_percent)).quantize(CENT),
        hourly_pay=(study.reward * 3600 / study.items_per_assignment / Decimal(seconds)).quantize(CENT),
        budget_needed=budget.needed(study),
    )


def _uploaded_turns_to_come(study: Study) -> int:
    waiting = study.lengths(Dialogue.State.WAITING)
    used = min(waiting.total(), max(study.target - study.live_dialogues, 0))
    return used and sum(length * count for length, count in waiting.items()) * used // waiting.total()
