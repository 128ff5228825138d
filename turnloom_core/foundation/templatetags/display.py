"""Filters that every template has without loading them."""

from base64 import b64encode
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django import template

register = template.Library()


@register.filter
def figure(value: Any) -> Any:
    """A table cell: thousands separated, fractions rounded, nothing as a dash."""
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if type(value) is int else value


@register.filter
def svg_address(svg: str) -> str:
    """For an <img>, in which nothing in a label can run and a saved page needs no other file."""
    return "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()


@register.filter
def duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


@register.filter
def is_local(address: str) -> bool:
    return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")
