"""An input as the bytes that it holds, wherever it is kept and however it is compressed."""

import codecs
import os
import stat
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Protocol, Self

from logmap.errors import InputError, UsageError, input_errors
from logmap.files import s3
from logmap.files.listing import STDIN, Listed
from logmap.files.local_file import LocalFile
from logmap.files.pipe import Pipe
from logmap.files.streams import OnRead, Stream, read_up_to


class Source(Protocol):
    """A local file, an S3 object or a pipe. Its *content* is its bytes, decompressed and recoded.

    A source is hashable, and one that `can_reread` can be sent to another process.
    """

    @property
    def name(self) -> str:
        """What messages call it."""

    @property
    def address(self) -> str:
        """Where it is, whatever the working folder."""

    @property
    def size(self) -> int:
        """Its stored size when it was found, or 0 if that is unknown."""

    @property
    def encoding(self) -> str | None:
        """The encoding to recode from, unless it is UTF-8."""

    @property
    def compression(self) -> str | None:
        """The name of its codec. Before it is `seen`, only a presumption."""

    @property
    def head(self) -> bytes:
        """Its first stored bytes, once it is `seen`."""

    @property
    def fingerprint(self) -> bytes:
        """Bytes that, with its size, tell it from other sources as long as it doesn't grow."""

    @property
    def is_remote(self) -> bool:
        """Whether each read is a download. Then its fingerprint is known before it is `seen`."""

    @property
    def can_grow(self) -> bool:
        """Whether a server may still append to it."""

    @property
    def can_reread(self) -> bool:
        """Whether it can be opened more than once."""

    @property
    def can_split(self) -> bool:
        """Whether any range of its content can be read without what precedes it."""

    def seen(self) -> Self:
        """The source with its `head`, `compression` and `fingerprint` read."""

    def presumed(self, compression: str | None) -> Self:
        """The source, taken to have this compression without a look at it."""

    def prefetched(self, start: int, stop: int | None) -> Self:
        """The source with that range downloaded or cached, if that will make reading it faster."""

    def open(
        self,
        start: int = 0,
        stop: int | None = None,
        on_read: OnRead | None = None,
        ahead: bool = False,
    ) -> AbstractContextManager[Stream]:
        """A stream of its content. A `start` needs `can_reread`, and a `stop` needs `can_split`.

        `on_read` is given each count of stored bytes. With `ahead`, another thread decompresses.
        """

    def peek(self, start: int = 0) -> AbstractContextManager[Stream]:
        """A stream for a reader that may want little. It doesn't use up a pipe."""


def find_source(address: str) -> Source:
    """The source at a path, at an S3 address or, for `-`, on standard input."""
    return unseen(Listed(address, None, in_folder=False)).seen()


def unseen(file: Listed) -> Source:
    """The source for a listed file. Only a pipe is opened."""
    address, encoding = file.address, file.encoding
    if encoding and codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig"):
        encoding = None
    if s3.is_s3(address):
        from logmap.files.s3_object import S3Object

        if not (entry := file.entry or s3.find(address)):
            raise InputError(f"{address} does not exist.", "Check the address.")
        return S3Object(*entry, encoding)
    if address == STDIN:
        if sys.stdin.isatty():
            raise UsageError("Nothing is piped to standard input.", "Name a file instead of -.")
        stdin = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
        return Pipe.of("standard input", stdin, encoding)
    with input_errors(address):
        status = os.stat(address)  # noqa: PTH116 (Path is slow, and there may be 100,000 files)
        if not stat.S_ISREG(status.st_mode):
            return Pipe.of(address, Path(address).open("rb"), encoding)
        folder = os.getcwd()  # noqa: PTH109
        return LocalFile(address, status.st_size, status.st_mtime_ns, encoding, folder=folder)


def archive_kind(source: Source, head: bytes) -> str | None:
    """`zip` or `tar`, if a source whose content starts with `head` is such an archive."""
    for start in (head, source.head):  # Recoding spoils the first, and compression the second.
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return "zip"
        if start[257:263] in (b"ustar\0", b"ustar "):
            return "tar"
    return None


def container_of(source: Source) -> str:
    """The name of the archive that a source is in, or else its own."""
    return str(getattr(source, "archive", source).name)


def peek_at(path: Path, size: int) -> bytes:
    """The first `size` bytes of a file's content. Empty if it is missing or can't be read."""
    if path.is_file():
        with suppress(InputError):
            source = find_source(str(path))
            with source.peek() as stream:
                return read_up_to(stream, size if source.compression else min(size, source.size))
    return b""
