"""A failed call to a platform, sorted by the one thing a payer must know: whether it took effect."""

from turnloom_core.foundation.errors import UserError


class PlatformError(UserError):
    pass


class RequestRefused(PlatformError):
    """Nothing happened, and asking again will not help until something changes."""


class NotFound(RequestRefused):
    pass


class Unavailable(PlatformError):
    """Nothing happened; the same call may work later."""


class OutcomeUnknown(PlatformError):
    """The request left and no clear answer came back. It may have taken effect."""
