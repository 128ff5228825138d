from turnloom_core.jobs import registry


def job(name, **options):
    """Declares a job, and makes it known to this process's workers."""
    return lambda work: registry.job_types().setdefault(name, registry.job(name, **options)(work))
