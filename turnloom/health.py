from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse

from turnloom_core.accounts.access import public
from turnloom_core.jobs.queue import workers_are_healthy


@public
def alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


@public
def ready(request: HttpRequest) -> HttpResponse:
    try:
        problem = "" if workers_are_healthy() else "no worker is taking quick jobs"
    except DatabaseError:
        problem = "the database does not answer"
    return HttpResponse(f"{problem or 'ok'}\n", status=503 if problem else 200, content_type="text/plain")
