"""Streams of bytes: stored, decompressed and recoded."""

import codecs
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, cycle, repeat, takewhile
from typing import Any, NamedTuple, Protocol

from logmap.errors import DamagedInputError, InputError
from logmap.files.compression import Gunzipped, decompress
from logmap.threads import map_ahead

PARTS_AHEAD = 64
"""Several blocks' worth, so that neither thread waits when the other pauses."""

OnRead = Callable[[int], None]


class Sizes(NamedTuple):
    """How many bytes to handle at a time."""

    part: int
    """Of content, when decompressing or recoding."""
    request: int
    """Of stored bytes, when downloading."""


# A larger part would be fresh memory from the system each time, which takes a quarter longer.
READING = Sizes(part=512 << 10, request=8 << 20)
PEEKING = Sizes(part=16 << 10, request=128 << 10)


class Stream(Protocol):
    def readinto(self, buffer: memoryview, /) -> int: ...


class Place(NamedTuple):
    """A range of an open local file."""

    descriptor: int
    offset: int
    size: int


class Stored:
    """A stream of open files end to end, cut off after `size` bytes if that is given."""

    def __init__(self, files: list[Any], size: int | None, on_read: OnRead | None) -> None:
        self._files = files
        self._left = sys.maxsize if size is None else size
        self._on_read = on_read

    def readinto(self, buffer: memoryview) -> int:
        while self._files and self._left:
            if size := int(self._files[0].readinto(buffer[: self._left])):
                self._count(size)
                return size
            self._files.pop(0)
        return 0

    def read(self, size: int) -> bytes:
        buffer = memoryview(bytearray(min(size, self._left)))
        return bytes(buffer[: self.readinto(buffer)])

    def place(self) -> Place | None:
        """Where the rest of the stream is, if there is any and it is in one local file."""
        match self._files:
            case [io.FileIO() as file] if self._left:
                return Place(file.fileno(), file.tell(), self._left)
        return None

    def pass_over(self, size: int) -> None:
        """Move past bytes that were read at their `place`."""
        self._files[0].seek(size, io.SEEK_CUR)
        self._count(size)

    def _count(self, size: int) -> None:
        self._left -= size
        if self._on_read:
            self._on_read(size)


class _Parts:
    """A stream of byte strings end to end. Damage is raised once all before it has been read."""

    def __init__(self, parts: Iterator[bytes | memoryview]) -> None:
        self._parts = parts
        self._part = memoryview(b"")
        self._damage: DamagedInputError | None = None

    def readinto(self, buffer: memoryview) -> int:
        """Fill the whole buffer, so that small parts don't make small blocks."""
        filled = 0
        try:
            while filled < len(buffer) and not self._damage:
                if not (part := self._part or memoryview(next(self._parts, b""))):
                    break
                size = min(len(part), len(buffer) - filled)
                buffer[filled : filled + size], self._part = part[:size], part[size:]
                filled += size
        except DamagedInputError as error:
            self._damage = error
        if self._damage and not filled:
            raise self._damage
        return filled


def content(
    stored: Stored,
    name: str,
    compression: str | None,
    encoding: str | None,
    sizes: Sizes,
    ahead: ExitStack | None = None,
) -> Stream:
    """A stream of the stored bytes, decompressed and recoded to UTF-8.

    Given `ahead`, a thread of its own does that work until the stack is closed.
    """
    parts: Iterator[bytes | memoryview]
    stream: Stream = Gunzipped(stored, name) if compression == "gzip" else stored
    if compression not in (None, "gzip"):
        parts = decompress(stored.read, compression, name, sizes.part)
        parts = _recoded(parts, encoding, name) if encoding else parts
    elif encoding:
        parts = _recoded(chunks(stream, sizes.part), encoding, name)
    elif compression and ahead:
        parts = _views(stream, sizes.part, PARTS_AHEAD + 2)
    else:
        return stream
    if ahead:
        made = ahead.enter_context(
            closing(map_ahead(lambda each: next(each, b""), repeat(parts), 1, PARTS_AHEAD))
        )
        return _Parts(takewhile(bool, made))
    return _Parts(parts)


def _recoded(parts: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """The parts as UTF-8. A file that is plainly not in a wide encoding is left as it is."""
    first = next(parts, b"")
    parts = chain([first], parts)
    is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
    if is_wide and b"\n" in first and b"\0" not in first:
        yield from parts
        return
    try:
        for text in codecs.iterdecode(parts, encoding, errors="replace"):
            yield text.encode(errors="replace")
    except UnicodeError:
        hint = "If it has no byte order mark, name the order, as in --encoding utf-16-le."
        raise InputError(f"{name} is not {encoding} text.", hint if is_wide else "") from None


def skip(stream: Stream, size: int) -> None:
    while size and (part := read_up_to(stream, min(size, 1 << 20))):
        size -= len(part)


def read_up_to(stream: Stream, size: int) -> bytes:
    """The next `size` bytes, or fewer if the stream ends or damage starts before then."""
    buffer = memoryview(bytearray(size))
    filled = 0
    with suppress(DamagedInputError):
        while filled < size and (more := stream.readinto(buffer[filled:])):
            filled += more
    return bytes(buffer[:filled])


def chunks(stream: Stream, size: int = 1 << 20) -> Iterator[bytes]:
    return map(bytes, _views(stream, size, 1))


def _views(stream: Stream, size: int, buffers: int) -> Iterator[memoryview]:
    """A stream's parts, in so many buffers that take turns. Each is overwritten at its next."""
    for buffer in cycle(memoryview(bytearray(size)) for _ in range(buffers)):
        if not (filled := stream.readinto(buffer)):
            return
        yield buffer[:filled]
