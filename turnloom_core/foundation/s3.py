"""Storage on S3. Imported only by a site that uses it."""

from collections.abc import Iterator
from typing import Any

from botocore.config import Config
from storages.backends.s3 import S3Storage


class Bucket(S3Storage):
    # boto3 would wait for minutes, so that a few requests held every thread that serves participants.
    client_config = Config(connect_timeout=3, read_timeout=20, retries={"total_max_attempts": 2})

    def stream(self, name: str) -> tuple[Any, int]:
        """The content as it arrives, and its length. `open` would fetch all of it first."""
        try:
            found = self.bucket.Object(name).get()
        except self.bucket.meta.client.exceptions.NoSuchKey as error:
            raise FileNotFoundError(name) from error
        return found["Body"], found["ContentLength"]

    def names_below(self, folder: str) -> Iterator[str]:
        """A thousand a request, where `listdir` would make one for each folder."""
        return (found.key for found in self.bucket.objects.filter(Prefix=folder and f"{folder}/"))
