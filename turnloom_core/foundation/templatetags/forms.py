"""Form tags that every template has without loading them."""

from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from turnloom_core.foundation.forms import shown as shown_values
from turnloom_core.foundation.forms import tokens, unsent

register = template.Library()


@register.simple_tag(takes_context=True)
def form_token(context: template.Context) -> SafeString:
    """Goes in every form that posts, in place of `{% csrf_token %}`."""
    request = getattr(context, "request", None)
    csrf = _hidden("csrfmiddlewaretoken", context["csrf_token"]) if request else ""
    return format_html("{}{}", csrf, _hidden(tokens.FIELD, tokens.new_token(request)))


@register.simple_tag
def shown(**values: Any) -> SafeString:
    """Records values that the form's action depends on, for `Shown.check`."""
    return _hidden(shown_values.FIELD, shown_values.sign(values))


@register.simple_tag(takes_context=True)
def unsent_forms(context: template.Context) -> list[dict[str, Any]]:
    request = getattr(context, "request", None)
    return unsent.waiting(request) if request else []


def _hidden(name: str, value: str) -> SafeString:
    return format_html('<input type="hidden" name="{}" value="{}">', name, value)
