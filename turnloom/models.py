from django.db import models


class SentForm(models.Model):
    """A form that has been acted on: see `turnloom.sent_forms`."""

    digest = models.CharField(max_length=64, primary_key=True)
    response = models.TextField(blank=True, help_text="Encrypted. Empty while the first request is running.")
    sent_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.digest
