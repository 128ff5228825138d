from django.urls import include, path

from turnloom import health, home
from turnloom.api import api, not_found

handler404 = not_found
urlpatterns = [
    path("", home.home, name="home"),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("api/v1/", api.urls),
    path("", include("turnloom_core.accounts.urls")),
    path("jobs/", include("turnloom_core.jobs.urls")),
    path("", include("collection.payments.urls")),
    path("review/", include("collection.review.urls")),
    path("corpora/", include("corpora.urls")),
    path("", include("collection.urls")),
    path("", include("modeling.urls")),
]
