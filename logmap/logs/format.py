"""What every kind of log offers, whether it is lines of text or a Parquet file."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol, Self

from logmap.files.source import Source
from logmap.files.streams import OnRead
from logmap.logs.account import Account
from logmap.logs.fields import Field
from logmap.logs.layout import Dialect
from logmap.logs.reader import Block, Reader


@dataclass(frozen=True)
class Extent:
    """A range of a source's content, and how to read it."""

    source: Source
    start: int
    stop: int | None
    """None for the end of the source."""
    _: KW_ONLY
    is_live: bool = False
    """Whether a last line with no newline is still being written, and must be left unread."""
    has_spare_core: bool = field(default=False, compare=False)
    """Whether one thread may decompress while another scans."""


class Format(Protocol):
    """How a source's content becomes blocks of requests. A format is hashable and picklable."""

    @property
    def name(self) -> str:
        """What the summary calls it."""

    @property
    def dialect(self) -> Dialect: ...

    @property
    def is_text(self) -> bool:
        """Whether the content is lines, so that it can be cut or resumed after any newline."""

    @property
    def field_names(self) -> str | None:
        """What its `#Fields:` line says, if it has one."""

    @property
    def mixed_sites(self) -> str | None:
        """The sites whose requests an export mixes with no host to tell them apart, if it does."""

    @property
    def unfinished(self) -> bytes:
        """A pattern for the lines whose text goes on in the next, if it has such lines."""

    def has(self, field: Field) -> bool:
        """Whether its requests can have a value for the field."""

    def redeclared(self, field_names: str) -> Self:
        """The format in force after a `#Fields:` line with these names."""

    def blocks(
        self,
        extent: Extent,
        reader: Reader,
        fields: tuple[Field, ...],
        account: Account,
        on_read: OnRead | None,
    ) -> Iterator[Block]:
        """The requests in an extent, with cells for `fields`. Each line is added to `account`."""

    def first_blocks(
        self, source: Source, reader: Reader, fields: tuple[Field, ...], account: Account
    ) -> Iterator[Block]:
        """The requests at the start of a source, for a sample. A pipe can be read afterwards."""
