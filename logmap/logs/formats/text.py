"""Read a log that is lines of text, through the scanner."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from logmap.errors import DamagedInputError
from logmap.files.source import Source
from logmap.files.streams import OnRead, Stream
from logmap.logs.account import Account
from logmap.logs.envelopes import Envelope
from logmap.logs.fields import Field
from logmap.logs.format import Extent
from logmap.logs.formats import w3c
from logmap.logs.formats.successor import Successor
from logmap.logs.layout import Dialect, LineFormat
from logmap.logs.reader import Block, EndlessInputError, Reader


@dataclass(frozen=True)
class TextFormat:
    """The `Format` of a log whose lines are in one `LineFormat`."""

    lines: LineFormat
    envelopes: tuple[Envelope, ...] = ()
    """What each line is wrapped in, the outermost first."""

    is_text = True
    mixed_sites = None

    @property
    def name(self) -> str:
        return " in ".join([self.lines.name, *(each.name for each in reversed(self.envelopes))])

    @property
    def dialect(self) -> Dialect:
        return self.lines.dialect

    @property
    def field_names(self) -> str | None:
        return self.lines.field_names

    @property
    def unfinished(self) -> bytes:
        return self.envelopes[0].unfinished if self.envelopes else b""

    def has(self, field: Field) -> bool:
        return self.lines.has(field)

    def redeclared(self, field_names: str) -> Self:
        return replace(self, lines=w3c.redeclared(self.lines, field_names))

    def blocks(
        self,
        extent: Extent,
        reader: Reader,
        fields: tuple[Field, ...],
        account: Account,
        on_read: OnRead | None,
    ) -> Iterator[Block]:
        source = extent.source
        with source.open(extent.start, extent.stop, on_read, extent.has_spare_core) as stream:
            yield from reader.blocks(
                stream, self.lines, fields, account, extent.is_live, self.envelopes, Successor()
            )

    def first_blocks(
        self, source: Source, reader: Reader, fields: tuple[Field, ...], account: Account
    ) -> Iterator[Block]:
        with source.peek() as stream:
            yield from self.blocks_in(stream, reader, fields, account)

    def blocks_in(
        self, sample: Stream, reader: Reader, fields: tuple[Field, ...], account: Account
    ) -> Iterator[Block]:
        """The requests in a sample of a log, up to any damage."""
        with suppress(DamagedInputError, EndlessInputError):
            yield from reader.blocks(
                sample, self.lines, fields, account, False, self.envelopes, Successor()
            )
