"""What a withdrawal takes from the ledger. Ids, amounts and times stay, so that nobody is paid twice."""

from django.db.models import Case, F, QuerySet, TextField, Value, When

from collection.models import Item, Participant
from collection.payments.ledger.debts import payee
from collection.payments.models import BONUS_GIVEN, Kind, Payment, State
from turnloom_core.accounts.models import AuditEntry

# Long enough for Prolific, and fit to be read there, since the rejection may not have been sent yet.
ERASED_REASON = (
    "The researcher decided not to pay for this. The reason that they gave was erased "
    "when someone who took part withdrew from the study."
)


def erase_remarks(participant: Participant) -> None:
    """Erase what researchers wrote about this person, or about work that answered their turns."""
    own = participant.study.payments.filter(person=payee(participant))
    replies = Item.objects.filter(
        dialogue__turns__author=participant, position__gt=F("dialogue__turns__position")
    )
    for payments in (own, Payment.objects.filter(assignment__in=replies.values("assignment"))):
        _erase(payments.exclude(reason=""), reason=ERASED_REASON)
    _erase(own.filter(kind=Kind.BONUS), message="")
    # Not found by their payments, since a restore can take those away and leave the audit trail.
    for entry in AuditEntry.objects.filter(action=BONUS_GIVEN, detail__study=participant.study_id):
        if entry.detail["person"] == payee(participant) and entry.detail.pop("reason", None):
            entry.save(update_fields=["detail"])


def _erase(payments: QuerySet[Payment], **blanked: str) -> None:
    # A platform's refusal can quote the request.
    quoting = When(state__in=(State.REJECTED, State.FAILED, State.UNKNOWN), then=Value(""))
    payments.update(note=Case(quoting, default="note", output_field=TextField()), **blanked)
