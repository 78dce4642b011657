"""Recognise compressed data by its first bytes, and read all its members."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol

from zlib_ng import zlib_ng

from logmap.errors import DamagedInputError

INPUT_BYTES = 1 << 17
GZIP_WINDOW = 31
MAX_XZ_BYTES = 300 << 20
"""The memory that a file may ask for. `xz -9` asks for 65 MiB."""

_SKIPPABLE_FRAMES = tuple(bytes([first]) + b"\x2a\x4d\x18" for first in range(0x50, 0x60))
_MAGIC = {
    "gzip": (b"\x1f\x8b",),
    "zstd": (b"\x28\xb5\x2f\xfd", *_SKIPPABLE_FRAMES),
    "bzip2": tuple(b"BZh%d" % level for level in range(1, 10)),
    "xz": (b"\xfd7zXZ\x00",),
}


def compression_of(head: bytes) -> str | None:
    return next((name for name, magic in _MAGIC.items() if head.startswith(magic)), None)


class Gunzipped:
    """A stream of the content of all gzip members, inflated straight into the reader's buffer.

    Damage is raised once all before it has been read.
    """

    def __init__(self, stored: object, name: str) -> None:
        # The public class around this one buffers, and so copies. The name is private, so it is
        # looked up only here: a rename could break gzip, but nothing else.
        self._members = zlib_ng._GzipReader(stored, INPUT_BYTES)  # type: ignore[arg-type]
        self._name = name
        self._damage: DamagedInputError | None = None

    def readinto(self, buffer: memoryview) -> int:
        start = self._members.tell()
        try:
            if not self._damage:
                self._members.readinto(buffer)
        except EOFError:
            self._damage = _cut_short(self._name, "gzip")
        except (gzip.BadGzipFile, zlib_ng.error) as error:  # type: ignore[misc]
            self._damage = _damaged(self._name, "gzip", error)
        filled = self._members.tell() - start
        if self._damage and not filled:
            raise self._damage
        return filled


class Decompressor(Protocol):
    """Decompresses one member, as `bz2.BZ2Decompressor` does."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def _codec(compression: str) -> tuple[Callable[[], Decompressor], type[Exception]]:
    """What starts a member, and what it raises on damage."""
    if compression == "bzip2":
        return bz2.BZ2Decompressor, OSError
    if compression == "xz":
        return partial(lzma.LZMADecompressor, memlimit=MAX_XZ_BYTES), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor, zstd.ZstdError


def decompress(
    read: Callable[[int], bytes], compression: str, name: str, part_bytes: int
) -> Iterator[bytes]:
    """The content of all members of any data but gzip's, in parts of at most `part_bytes`.

    Unlike the libraries' file classes, it yields all that precedes any damage before it raises.
    """
    start, damage = _codec(compression)
    packed = read(INPUT_BYTES)
    while packed:
        member = start()
        while not member.eof:
            if member.needs_input and not (packed := packed or read(INPUT_BYTES)):
                raise _cut_short(name, compression)
            try:
                part, packed = member.decompress(packed, part_bytes), b""
            except damage as error:
                raise _damaged(name, compression, error) from error
            if part:
                yield part
        packed = member.unused_data.lstrip(b"\0")  # Padding between members.
        while not packed and (more := read(INPUT_BYTES)):
            packed = more.lstrip(b"\0")


def _cut_short(name: str, compression: str) -> DamagedInputError:
    return DamagedInputError(f"{name} ends in the middle of its {compression} data")


def _damaged(name: str, compression: str, cause: Exception) -> DamagedInputError:
    # A cause may quote the file's bytes.
    summary = str(cause).partition(" (b")[0]
    return DamagedInputError(f"{name} has damaged {compression} data ({summary})")
