"""Durable background work. A job is a row; a Celery message only wakes a worker."""
