from collections.abc import Iterator
from contextlib import contextmanager

from turnloom_core.foundation.errors import UserError


class InvalidField(UserError):
    """Names the setting, or the part of an answer, beside which a page shows the message."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def errors_in(field: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise InvalidField(field, str(error)) from None
