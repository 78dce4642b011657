"""A regular file as a source. Its size and first bytes show whether it has been rotated."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import BinaryIO, Self

from logmap.errors import input_errors
from logmap.files.seekable import TAIL_BYTES, Seekable, changed


@dataclass(frozen=True)
class LocalFile(Seekable):
    tail: bytes = b""
    """Its last stored bytes, once it is `seen`."""
    folder: str = ""
    """The working folder in which it was found, since another process may have its own."""

    is_remote = False

    @property
    def address(self) -> str:
        return os.path.join(self.folder, self.name)  # noqa: PTH118 (Path is slow)

    @property
    def fingerprint(self) -> bytes:
        return self.head + self.tail

    @property
    def can_grow(self) -> bool:
        return not self.compression

    def prefetched(self, start: int, stop: int | None) -> Self:
        """Bring a range into the system's cache. A mapping, unlike a read, waits for all of it."""
        if sys.platform == "linux" and stop:
            with suppress(OSError), io.FileIO(self.address) as file:
                if not _is_cached(file, (start + stop) // 2):
                    # Advice would bring small pages, which take far longer to map.
                    with io.FileIO(os.devnull, "w") as nowhere:
                        os.sendfile(nowhere.fileno(), file.fileno(), start, stop - start)
        return self

    @contextmanager
    def _stored(self, request_bytes: int) -> Iterator[BinaryIO]:
        with input_errors(self.name):
            try:
                file = io.FileIO(self.address)
            except FileNotFoundError:
                raise changed(self.name) from None
            with file:
                yield file

    def _seen_in(self, file: BinaryIO) -> Self:
        seen = super()._seen_in(file)
        file.seek(max(self.size - TAIL_BYTES, 0))
        return replace(seen, tail=file.read(min(TAIL_BYTES, self.size)))

    def _is_resized(self, file: BinaryIO) -> bool:
        return os.fstat(file.fileno()).st_size != self.size

    def _is_replaced(self, file: BinaryIO) -> bool:
        now = os.fstat(file.fileno())
        if not self.head:
            return self.size > 0 and (now.st_size, now.st_mtime_ns) != (self.size, self.modified)
        file.seek(0)
        return now.st_size < self.size or file.read(len(self.head)) != self.head


if sys.platform == "linux":

    def _is_cached(file: io.FileIO, offset: int) -> bool:
        try:
            os.preadv(file.fileno(), [bytearray(1)], offset, os.RWF_NOWAIT)
        except BlockingIOError:
            return False
        return True
