"""The file format of token texts, tags and models: a JSON header, then memory-mapped arrays.

Layout: 8 bytes naming the kind of file; the format version, the header's length and its CRC-32 (4 bytes
each, little-endian); the header; the arrays, each starting at a multiple of 64 bytes. Nothing is pickled.

safetensors would not save code. Released files have this layout, so its reader must stay, and the writer is
a dozen lines. A second format would need a second reader.
"""

import json
import math
import mmap
import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from turnloom_core.foundation.errors import UserError, is_disk_full

_PREAMBLE = struct.Struct("<8sIII")
_ALIGNMENT = 64


@contextmanager
def atomic_write(path: str | Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once the block has succeeded."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)  # A device or pipe, such as /dev/stdout, is written to and never replaced.
        else:
            yield from _draft_of(Path(os.path.realpath(path)))
    except OSError as error:
        if is_disk_full(error):  # Left as an OSError, so that a job waits for room and does not fail.
            raise
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def _draft_of(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def open_binary(path: str | Path) -> Iterator[BinaryIO]:
    """Open a user's file, or say why it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


@dataclass(frozen=True)
class ArrayFormat:
    name: str
    magic: bytes
    version: int

    def write(self, path: str | Path, content: Any, arrays: Sequence[np.ndarray]) -> None:
        """Store JSON `content` and `arrays`. A reader of `path` sees the old file or the whole new one."""
        listing, size = [], 0
        for array in arrays:
            listing.append((array.dtype.str, array.shape, size))
            size += _aligned(array.nbytes)
        header = json.dumps({"content": content, "arrays": listing, "size": size}).encode()
        with atomic_write(path) as draft, draft.open("wb") as file:
            file.write(_PREAMBLE.pack(self.magic, self.version, len(header), zlib.crc32(header)) + header)
            file.write(bytes(-(_PREAMBLE.size + len(header)) % _ALIGNMENT))
            for array in arrays:
                file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
                file.write(bytes(-array.nbytes % _ALIGNMENT))

    def read(self, path: str | Path) -> tuple[Any, list[np.ndarray]]:
        if not self.holds(path):
            raise UserError(f"{path} is not a Turnloom {self.name} file.")
        with open_binary(path) as file:
            # Copy-on-write, because Numba would compile every kernel again for read-only arrays.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        header, start = self._header(path, mapped)
        arrays = [
            np.frombuffer(mapped, dtype, math.prod(shape), start + offset).reshape(shape)
            for dtype, shape, offset in header["arrays"]
        ]
        return header["content"], arrays

    def holds(self, path: str | Path) -> bool:
        with open_binary(path) as file:
            return file.read(len(self.magic)) == self.magic

    def _header(self, path: str | Path, mapped: mmap.mmap) -> tuple[dict[str, Any], int]:
        damaged = UserError(f"{path} is incomplete or damaged. Copy it again, or make it anew.")
        if len(mapped) < _PREAMBLE.size:
            raise damaged
        _, version, length, checksum = _PREAMBLE.unpack_from(mapped)
        if version > self.version:
            raise UserError(
                f"{path} is in version {version} of the {self.name} format, and this Turnloom reads "
                f"version {self.version}. Upgrade Turnloom."
            )
        written = mapped[_PREAMBLE.size : _PREAMBLE.size + length]
        if zlib.crc32(written) != checksum:
            raise damaged
        header, start = json.loads(written), _aligned(_PREAMBLE.size + length)
        if len(mapped) != start + header["size"]:
            raise damaged
        return header, start


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def pack_words(words: Sequence[str]) -> np.ndarray:
    """Words, which hold no line break, as UTF-8 with a line break after each."""
    return np.frombuffer(bytearray("\n".join([*words, ""]).encode()), np.uint8)


def unpack_words(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode().split("\n")[:-1]
