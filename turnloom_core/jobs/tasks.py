from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone

from turnloom_core.jobs.models import Job
from turnloom_core.jobs.registry import periodic
from turnloom_core.jobs.running import Run


@periodic(seconds=3600)
def delete_old_maintenance_jobs(run: Run) -> None:
    Job.objects.filter(title="", finished_at__lt=timezone.now() - timedelta(days=30)).delete()
    call_command("clearsessions")
