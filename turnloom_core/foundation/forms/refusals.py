"""Where a form's refusal is shown."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse

from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.forms.tokens import page_address, turn_away


@contextmanager
def refusals_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Make a refusal one of the form's errors, so that the page is drawn again with what was typed."""
    try:
        yield
    except UserError as error:
        named = getattr(error, "field", None)  # Some refusals say which field they are about.
        form.add_error(field or (named if named in form.fields else None), str(error))


def back_to_page(request: HttpRequest, reason: str) -> HttpResponse:
    """For a form with nothing typed in it: its page as it now stands, under the reason."""
    messages.error(request, reason)
    return turn_away(request, page_address(request))
