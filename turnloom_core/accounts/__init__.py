"""People, roles, tokens and the audit trail."""
