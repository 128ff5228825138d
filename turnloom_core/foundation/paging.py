from ninja import Field
from ninja.pagination import LimitOffsetPagination


class BoundedPagination(LimitOffsetPagination):
    """The API's lists. Ninja would pass on an offset too large for the database."""

    class Input(LimitOffsetPagination.Input):
        offset: int = Field(0, ge=0, le=10**9)
