"""Lets a library that wants a file write to a stream of chunks."""

import io
from typing import Any


class StreamBuffer(io.RawIOBase):
    def __init__(self) -> None:
        self._written = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def drain(self) -> bytes:
        """What has been written since the last call."""
        written, self._written = self._written, bytearray()
        return bytes(written)
