"""Small parts that the pages of every app use."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from turnloom_core.foundation.safe_csv import csv_lines


def page_of(request: HttpRequest, items: Any, size: int = 25, count: int | None = None) -> Page:
    """The page that `?page=` asks for, to show with foundation/pager.html. A known `count` saves a scan."""
    paginator = Paginator(items, size)
    if count is not None:
        paginator.count = count
    return paginator.get_page(request.GET.get("page"))


def csv_download(filename: str, rows: Iterable[Iterable[Any]]) -> StreamingHttpResponse:
    # Excel reads UTF-8 only after a byte-order mark.
    return StreamingHttpResponse(
        chain(["\ufeff"], csv_lines(rows)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


def client_address(request: HttpRequest) -> str:
    """Behind the TLS proxy, the address that the proxy appended; earlier ones are the client's word."""
    forwarded = request.headers.get("X-Forwarded-For")
    if settings.BEHIND_PROXY and forwarded:
        return forwarded.rpartition(",")[2].strip()
    return request.META.get("REMOTE_ADDR", "")


def public_url(request: HttpRequest, path: str) -> str:
    """The address to give to other people."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
