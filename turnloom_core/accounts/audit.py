from typing import Any

from turnloom_core.accounts.models import AuditEntry, User


def record(actor: User | None, action: str, subject: object, **detail: Any) -> None:
    """Add to the audit trail. `action` reads like "corpus.download"; no actor means a command or a job."""
    plain = {key: value if isinstance(value, int | None) else str(value) for key, value in detail.items()}
    AuditEntry.objects.create(actor=actor, action=action, subject=str(subject), detail=plain)
