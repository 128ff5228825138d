"""What a study may spend. `Study.committed` never passes `Study.budget`; the database refuses it."""

from decimal import ROUND_CEILING, Decimal

from django.db.models import Count, Sum

from collection.models import Assignment, Study
from collection.models.studies import CENT

# Held back for regrowth beyond what the researcher expects.
CONTINGENCY = Decimal("1.1")
# An assumption for the first forecast; a running study's forecast goes by what has happened.
JUDGE_MISS_RATE = Decimal("0.1")
# How many items of evidence weigh as much as the researcher's own estimate.
PRIOR_ITEMS = 100
# In percent. Prolific's is its rate for companies, which is above the academic one.
USUAL_FEES = {Study.Recruiter.PROLIFIC.value: Decimal("42.80"), Study.Recruiter.MTURK.value: Decimal("20.00")}


def usual_fee(recruiter: str) -> Decimal:
    """The fee that a draft is budgeted with, until its account has been checked."""
    return USUAL_FEES.get(recruiter, Decimal(0))


def _expected_items_per_slot(study: Study) -> Decimal:
    """How many paid items it takes to fill one slot for good, by the researcher's estimate of losses.

    A bad turn that is pruned wastes its own item and each objection but the last, whose writer replaces it.
    One that a judge lets by is cut in review, and wastes every item from it to the end.
    """
    loss = Decimal(study.expected_loss_percent) / 100
    caught = (1 - JUDGE_MISS_RATE) ** study.votes_to_prune
    waste_each = caught * study.votes_to_prune + (1 - caught) * (study.turns + 3) / 2
    wasted = study.turns * loss / (1 - loss) * waste_each
    checks = Decimal(study.check_percent if study.check_items else 0) / 100
    return (1 + wasted / study.items_per_dialogue) / (1 - checks)


def items_per_slot(study: Study) -> Decimal:
    """A weighted mean of the researcher's estimate and the observed rate."""
    slots = study.live_dialogues * study.items_per_dialogue - study.items_left - study.uploaded_turns_used
    items = study.items_answered + PRIOR_ITEMS * _expected_items_per_slot(study)
    return max(items / (max(slots, 0) + PRIOR_ITEMS), Decimal(1))


def item_cost(study: Study) -> Decimal:
    return study.place_cost / study.items_per_assignment


def spare_places(study: Study) -> int:
    """Rewards held back for people who find little work, as each does in the study's last dialogue."""
    return 1 if study.pays_by_item else study.items_per_dialogue + 1


def items_reserved(study: Study) -> int:
    """How many items the people at work have yet to do."""
    inside = study.assignments.filter(state=Assignment.State.WORKING).aggregate(
        people=Count("pk"), done=Sum("items_done", default=0)
    )
    return inside["people"] * study.items_per_assignment - inside["done"]


def spent(study: Study) -> Decimal:
    """What is committed, less the part that is only reserved for items not done yet."""
    reserved = items_reserved(study) * item_cost(study) if study.pk else 0
    return (study.committed - reserved).quantize(CENT)


def _reserve_per_slot(study: Study) -> Decimal:
    # Losses only appear in review, so never reserve less than the researcher's estimate calls for.
    return item_cost(study) * max(items_per_slot(study), _expected_items_per_slot(study)) * CONTINGENCY


def _needed_for(study: Study, slots: int) -> Decimal:
    return spent(study) + slots * _reserve_per_slot(study) + spare_places(study) * study.place_cost


def affordable_dialogues(study: Study) -> int:
    """How many more dialogues are wanted and could be paid for to their end, after those already growing."""
    wanted = max(study.target - study.live_dialogues, 0)
    if not wanted or not study.reward:
        return wanted
    spare = max(study.budget - _needed_for(study, study.items_left), Decimal(0))
    return min(wanted, int(spare / (study.items_per_dialogue * _reserve_per_slot(study))))


def slots_left(study: Study) -> int:
    """Items still needed to reach the target, if nothing is lost."""
    return study.items_left + max(study.target - study.live_dialogues, 0) * study.items_per_dialogue


def needed(study: Study) -> Decimal:
    """The budget with which the study could reach its target from here, contingency included."""
    if study.is_collected:
        return study.committed
    return _needed_for(study, slots_left(study)).quantize(CENT, ROUND_CEILING)


def shortfall(study: Study) -> Decimal:
    return max(needed(study) - study.budget, Decimal(0))


def affords(study: Study, amount: Decimal) -> bool:
    return study.committed + amount <= study.budget
