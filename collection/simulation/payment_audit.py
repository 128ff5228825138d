"""Who was paid what, by the fake platform's receipts. The ledger is under test, so it is not read."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from collection.models import Study
from collection.simulation.fakes.server import FakePlatform


def audit_payments(study: Study, fake: FakePlatform, bonus_cents: Mapping[str, int]) -> dict[str, Any]:
    submitted = fake.submitted()
    work = study.assignments.values_list("external_id", "participant__platform_id", "earned")
    earned = {(external_id, str(person)): int(amount * 100) for external_id, person, amount in work}
    due, paid = Counter(bonus_cents), Counter[str]()
    for (_, person), cents in (earned | submitted).items():
        due[person] += cents
    for receipt in fake.receipts:
        paid[receipt.person] += receipt.cents
    spent = Decimal(fake.spent_cents).scaleb(-2)
    return {
        "paid_twice": len(paid - due),
        "unpaid": len(due - paid),
        "people_paid": len(paid),
        "spent": str(spent),
        "budget": str(study.budget),
        "budget_kept": spent <= study.budget,
        "faults": {str(fault): count for fault, count in sorted(fake.faults.injected.items())},
    }
