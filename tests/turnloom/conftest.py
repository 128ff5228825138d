import pytest

from tests.turnloom.every_page import paths  # noqa: F401
from tests.turnloom.furnished import furnish


@pytest.fixture
def furnished(django_db_reset_sequences, researcher):
    return furnish(researcher)
