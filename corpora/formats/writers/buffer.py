"""Lets a library that wants a file write to a stream of chunks."""

import io
from typing import Any


class StreamBuffer(io.RawIOBase):
    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._position = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        self._position += len(self._chunks[-1])
        return len(self._chunks[-1])

    def tell(self) -> int:
        return self._position

    def drain(self) -> bytes:
        """What has been written since the last call."""
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)
