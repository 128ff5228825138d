from django.contrib import messages
from django.http import HttpRequest


def report(request: HttpRequest, acted: object, what_it_did: str, why_it_did_nothing: str) -> None:
    if acted:
        messages.success(request, what_it_did)
    else:
        messages.info(request, why_it_did_nothing)
