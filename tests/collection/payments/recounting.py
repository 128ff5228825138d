from collection.payments.ledger.entries import update_balances
from collection.payments.ledger.totals import count_totals
from collection.workflow.locking import locked


def recount(study):
    """Build the totals from nothing, for rows that were written straight into the table."""
    with locked(study.pk) as fresh:
        fresh.payment_totals = count_totals(study.payments.all())
        update_balances(study.pk, study.payments.all())
