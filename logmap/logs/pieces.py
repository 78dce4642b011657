"""Cut logs into pieces that can be read in any order, by any worker."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise

import numpy as np

from logmap.config.settings import ReadSettings
from logmap.errors import DamagedInputError
from logmap.files.seekable import changed
from logmap.files.streams import OnRead, read_up_to, skip
from logmap.logs.account import Account
from logmap.logs.envelopes import first_message_end
from logmap.logs.fields import Field
from logmap.logs.format import Extent, Format
from logmap.logs.reader import Block, EndlessInputError, Reader
from logmap.logs.survey import Log
from logmap.logs.window import Window
from logmap.threads import map_ahead

DOWNLOADS_AHEAD = 6
PIECE_BYTES = 32 << 20
PACKING_RATIO = 10
NEWLINE_SEARCH_BYTES = 8 << 10


@dataclass(frozen=True)
class Piece(Extent):
    """Whole lines of one log. A log that can't be split is a single piece."""

    format: Format
    """The format in force at its start."""
    iis_site: str | None = None

    @property
    def size(self) -> int:
        """Its stored bytes, or 0 for a pipe."""
        return self.source.size if self.stop is None else self.stop - self.start

    def following(self, before: Account) -> "Piece":
        """The piece in the format that `before`, the account of its log so far, left in force.

        If that is not this piece, it was misread. A W3C log rarely changes its `#Fields:` midway,
        so reading again when it does costs less than searching every log for it beforehand.
        """
        if before.field_names in (None, self.format.field_names):
            return self
        return replace(self, format=self.format.redeclared(before.field_names or ""))

    @contextmanager
    def mapped(self, reader: Reader) -> Iterator[None]:
        """Let `reader` map the piece, if it is in a plain local file.

        Should the file change, blocks may hold nonsense until that is noticed. So nothing made
        from them may be shown before the end, and any error meanwhile may be the change's doing.
        """
        is_plain = self.format.is_text and self.source.can_split and not self.source.is_remote
        with reader.mapping(self.size if is_plain else 0) as window:
            try:
                yield
            except Exception:
                if window:
                    self._check(window)
                raise
            if window and window.has_lost_pages():
                self._check(window)

    def _check(self, window: Window) -> None:
        """Raise if the file has changed. Pages are also lost to a bad disk, which a read names."""
        with self.source.open(self.start, self.stop) as stream:
            if window.has_lost_pages():
                skip(stream, self.size)
                raise changed(self.source.name)

    def blocks(
        self,
        reader: Reader,
        fields: tuple[Field, ...],
        account: Account,
        settings: ReadSettings,
        on_read: OnRead | None = None,
    ) -> Iterator[Block]:
        """Its requests within the settings' period. Each line is added to `account`."""
        period = settings.period
        fields = tuple(sorted({*fields, Field.TIME})) if period else fields
        try:
            for block in self.format.blocks(self, reader, fields, account, on_read):
                if period:
                    times = block.cells[Field.TIME, : block.size]
                    rows = np.flatnonzero((times >= period.start) & (times < period.stop))
                    account.outside_period += block.size - len(rows)
                    block = block.keep(rows, fields) if len(rows) < block.size else block
                if block.size:
                    yield block
        except (DamagedInputError, EndlessInputError) as error:
            name = f"{self.source.name} " if isinstance(error, EndlessInputError) else ""
            account.damage = f"{name}{error.message}, after line {account.lines:,}."
            if not settings.skip_damaged:
                hint = "Restore the file, or pass --skip-damaged to use what can be read."
                raise DamagedInputError(account.damage, hint) from error


def first_blocks(
    log: Log, reader: Reader, fields: tuple[Field, ...], account: Account
) -> Iterator[Block]:
    """The requests at the start of a log, which can be read afterwards even if it is a pipe."""
    return log.format.first_blocks(log.source, reader, fields, account)


def text_bytes(log: Log) -> int:
    """Roughly how much text a log holds."""
    is_packed = log.source.compression or not log.format.is_text
    return log.source.size * (PACKING_RATIO if is_packed else 1)


def whole(log: Log) -> Piece:
    """All that is to be read of a log, as one piece."""
    return _piece(log, log.start, None)


def cut_into_pieces(logs: Iterable[Log]) -> list[Piece]:
    """The pieces of the logs, in order. Each has its log's first format: see `corrected`."""
    pieces = []
    for log in logs:
        if log.source.can_split and (log.format.is_text or not log.source.is_remote):
            starts = _line_starts(log) if log.format.is_text else _export_starts(log)
            edges = [log.start, *starts, log.source.size]
            pieces += [_piece(log, start, stop) for start, stop in pairwise(edges)]
        else:
            pieces.append(whole(log))
    return pieces


def in_runs(logs: Iterable[Log], may_join: bool) -> Iterator[list[Piece]]:
    """The logs' pieces, with small logs side by side in runs if they `may_join`."""
    run, size = list[Piece](), 0
    for log in logs:
        is_small = may_join and log.source.can_reread and text_bytes(log) < PIECE_BYTES // 4
        if run and not (is_small and size < PIECE_BYTES // 2):
            yield run
            run, size = [], 0
        if is_small:
            run.append(whole(log))
            size += text_bytes(log)
        else:
            pieces = [whole(log)] if log.source.is_remote else cut_into_pieces([log])
            yield from ([piece] for piece in pieces)
    if run:
        yield run


def _piece(log: Log, start: int, stop: int | None) -> Piece:
    return Piece(log.source, start, stop, log.format, log.iis_site, is_live=log.is_live)


def _export_starts(log: Log) -> range:
    """An export can be cut anywhere: a row group goes to the piece in which it starts."""
    size = max(1, 2 * PIECE_BYTES // PACKING_RATIO)
    return range(log.start + size, log.source.size, size)


def _line_starts(log: Log) -> list[int]:
    """The offsets of lines that start about `PIECE_BYTES` apart, and continue no other."""
    starts, unfinished = set(), log.format.unfinished
    for offset in range(log.start + PIECE_BYTES, log.source.size, PIECE_BYTES):
        with log.source.peek(offset) as stream:
            text = read_up_to(stream, NEWLINE_SEARCH_BYTES)
        if length := first_message_end(text, unfinished) if unfinished else text.find(b"\n") + 1:
            starts.add(offset + length)
    return sorted(starts)


def fetched(pieces: Iterable[Piece]) -> Iterator[tuple[Piece, Piece]]:
    """Each piece, with a prefetched twin to read in its place. Downloads run a few pieces ahead."""

    def fetch(piece: Piece) -> tuple[Piece, Piece]:
        return piece, replace(piece, source=piece.source.prefetched(piece.start, piece.stop))

    pieces = iter(pieces)
    for piece in pieces:
        if piece.source.is_remote:
            yield from map_ahead(fetch, chain([piece], pieces), DOWNLOADS_AHEAD)
        else:
            yield piece, piece


def corrected(pieces: Iterable[Piece], accounts: Mapping[Piece, Account]) -> list[Piece]:
    """The pieces, each in the format that reading those before it showed to be in force."""
    result = []
    for _, (first, *rest) in groupby(pieces, key=lambda piece: piece.source):
        result.append(first)
        before = Account()
        for previous, piece in pairwise([first, *rest]):
            before.extend(accounts[previous])
            result.append(piece.following(before))
    return result
