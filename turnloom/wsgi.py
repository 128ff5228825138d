from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from turnloom.environment import use_own_settings

use_own_settings()
application = get_wsgi_application()
# Import the views now, so that the first visitor does not wait for them.
get_resolver().check()
