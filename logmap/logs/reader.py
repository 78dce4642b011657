"""Read a stream block by block through the scanner, and account for every line."""

import io
import mmap
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, Protocol

import numpy as np

from logmap.errors import InputError
from logmap.files.streams import Stored, Stream
from logmap.logs.account import BAD_LINES_KEPT, Account, NumberedLine
from logmap.logs.bystanders import may_be_requests
from logmap.logs.envelopes import Envelope, Lines, unwrapped
from logmap.logs.fields import Field
from logmap.logs.formats.w3c import FIELDS_DIRECTIVE, redeclared
from logmap.logs.layout import Dialect, Layout, LineFormat, program
from logmap.logs.scanner.copying import copy_cells
from logmap.logs.scanner.cut import HASH, SCRATCH_ROWS, cut
from logmap.logs.scanner.faults import CAN_GUARD
from logmap.logs.scanner.machine import PADDING, Bytes, Integers
from logmap.logs.scanner.program import Program
from logmap.logs.window import Window

BLOCK_BYTES = 8 << 20
BLOCKS_MAPPED_AT_ONCE = 4
"""Each block drives the dictionaries out of the caches, so fewer count faster."""
MAX_LINE_BYTES = 1 << 20
"""A longer line is a bad line. Servers refuse requests that would log a tenth of this."""
MAX_UNBROKEN_BYTES = 4 << 30
"""The longest run with no newline: above any hole that copytruncate leaves, yet quickly read."""
MAX_LINES_WITHOUT_REQUEST = 10_000_000
FEWEST_ROWS, MAX_ROWS = 3_000, 192_000
USUAL_LINE_BYTES = 200
BAD_LINE_BYTES_KEPT = 300

_FIELDS_WORD = int.from_bytes(FIELDS_DIRECTIVE, "little")


class EndlessInputError(InputError):
    """A stream has gone on too long without a request. The message lacks the input's name."""


class Block(NamedTuple):
    """Requests as cells that point into `data`. The next block overwrites both."""

    dialect: Dialect
    data: Bytes
    cells: Integers
    """A row for each Field, whose first `size` cells are set if the field was asked for."""
    size: int
    spare: int = 0
    """If the lines are read-only, where in `data` there is as much room to write. Else 0."""

    def keep(self, rows: Integers, fields: tuple[Field, ...]) -> "Block":
        """The block with only these rows, moved to its start in place."""
        return self._copied(rows, fields, self.cells)

    def some(self, rows: Integers, fields: tuple[Field, ...]) -> "Block":
        """A block of only these rows, which leaves this one as it is."""
        return self._copied(rows, fields, np.empty((len(Field), len(rows)), np.int64))

    def _copied(self, rows: Integers, fields: tuple[Field, ...], cells: Integers) -> "Block":
        copy_cells(self.cells, rows, np.array(fields, np.int64), cells, 0)
        return self._replace(cells=cells, size=len(rows))


class Refused(NamedTuple):
    """The lines of a block, and the rows of those that are neither requests, blank nor headers."""

    data: Bytes
    starts: Integers
    ends: Integers
    rows: Integers

    def text(self, rows: Integers) -> bytes:
        """Some of the lines, each with a newline."""
        view = self.data.data
        spans = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        # Cutting JSON undoes its escapes in place, which may leave a newline within a line.
        return b"".join([bytes(view[at:end]).replace(b"\n", b" ") + b"\n" for at, end in spans])

    def without_other_output(self) -> "Refused":
        """The same, less the rows that are too unlike requests to be bad lines."""
        rows = self.rows[may_be_requests(self.text(self.rows))] if len(self.rows) else self.rows
        return self._replace(rows=rows)


class SecondChance(Protocol):
    """Reads refused lines in another format."""

    def can_read(self, refused: Refused) -> bool: ...

    def blocks(
        self, lines: bytes, fields: tuple[Field, ...], account: Account
    ) -> Iterator[Block]: ...


class Reader:
    """Runs the scanner over streams, in buffers of its own. One thread at a time may use it."""

    def __init__(self, block_bytes: int | None = None) -> None:
        self._block_bytes = block_bytes or BLOCK_BYTES
        size = MAX_LINE_BYTES + 2 + self._block_bytes + PADDING
        self._buffer = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)  # No memory until written.
        self._data = np.frombuffer(self._buffer, np.uint8)
        self._window: Window | None = None
        self._make_rows(FEWEST_ROWS)

    def _make_rows(self, count: int) -> None:
        self._starts, self._ends = np.zeros((2, count), np.int64)
        self._cells = np.zeros((len(Field) + SCRATCH_ROWS, count), np.int64)
        self._accepted = np.zeros(count, np.bool_)

    def _cut(self, data: Bytes, at: int, stop: int, steps: Program) -> tuple[int, int, int, bool]:
        """Do as `cut`, in arrays that grow with the text, since fresh memory is slow."""
        rows = len(self._starts)
        while rows < min((stop - at) // USUAL_LINE_BYTES, MAX_ROWS):
            rows *= 4
        if rows > len(self._starts):
            self._make_rows(rows)
        lines, outputs = (self._starts, self._ends), (self._cells, self._accepted)
        return cut(data, at, stop, *lines, steps, *outputs, MAX_LINE_BYTES, _FIELDS_WORD)

    @contextmanager
    def mapping(self, size: int) -> Iterator[Window | None]:
        """Map local files meanwhile instead of copying them, if that pays for `size` bytes.

        A mapped file that changes may give blocks of nonsense: see `Piece.mapped`.
        """
        with ExitStack() as stack:
            if CAN_GUARD and size > self._block_bytes // 4:
                with suppress(OSError):
                    self._window = Window(
                        min(size, BLOCKS_MAPPED_AT_ONCE * self._block_bytes), stack
                    )
            try:
                yield self._window
            finally:
                self._window = None

    def blocks(
        self,
        stream: Stream,
        format: LineFormat,
        fields: tuple[Field, ...],
        account: Account,
        is_live: bool = False,
        envelopes: tuple[Envelope, ...] = (),
        second: SecondChance | None = None,
    ) -> Iterator[Block]:
        """The requests in a stream. If it `is_live`, a last line with no newline is left unread."""
        steps, last_request = program(format, fields), 0
        for data, at, stop, spare in self._messages(stream, format, account, is_live, envelopes):
            while at < stop:
                at, count, size, declares = self._cut(data, at, stop, steps)
                if size and not account.first_request:
                    first = int(self._accepted[:count].argmax())
                    account.first_request = self._line(data, first)[:999]
                block = Block(format.dialect, data, self._cells, count, spare)
                later: Iterable[Block] = ()
                requests_before = account.requests
                if size < count:
                    refused = self._refused(data, count, format)
                    if any(envelope.is_shared for envelope in envelopes):
                        refused = refused.without_other_output()
                    if second and len(refused.rows) and second.can_read(refused):
                        later = _read_again(refused, second, fields, account, account.lines)
                    else:
                        self._count_bad(refused, account)
                    block = block.keep(np.flatnonzero(self._accepted[:count]), fields)
                account.lines += count
                account.requests += size
                if size:
                    yield block
                yield from later
                if account.requests > requests_before:
                    last_request = account.lines
                elif account.lines - last_request > MAX_LINES_WITHOUT_REQUEST:
                    limit = f"{MAX_LINES_WITHOUT_REQUEST:,}"
                    raise EndlessInputError(f"has over {limit} lines on end that are not requests")
                if declares:
                    names = self._line(data, count - 1).removeprefix(FIELDS_DIRECTIVE)
                    format = redeclared(format, names.decode("latin-1"))
                    account.field_names = format.field_names
                    steps = program(format, fields)

    def reach(self, line: bytes, layout: Layout) -> tuple[int, int]:
        """How many of a layout's steps fit a line, and how many bytes they cover."""
        for count in range(len(layout), 0, -1):
            format = LineFormat("", Dialect(), (layout[:count],), strict=True)
            for _ in self.blocks(io.BytesIO(line), format, (), Account()):
                if (cursor := int(self._cells[-1, 0])) >= 0:
                    return count, cursor
        return 0, 0

    def _line(self, data: Bytes, row: int) -> bytes:
        return data[self._starts[row] : self._ends[row]].tobytes()

    def _refused(self, data: Bytes, count: int, format: LineFormat) -> Refused:
        starts, ends = self._starts[:count], self._ends[:count]
        rows = np.flatnonzero(~self._accepted[:count])
        lengths = ends[rows] - starts[rows]
        is_bad = (lengths > 0) & (data[starts[rows]] != HASH)
        if format.header:
            for place in np.flatnonzero(is_bad & (lengths == len(format.header))).tolist():
                is_bad[place] = self._line(data, rows[place]) != format.header
        return Refused(data, starts, ends, rows[is_bad])

    def _count_bad(self, refused: Refused, account: Account) -> None:
        data, bad = refused.data, refused.rows
        account.bad_lines += len(bad)
        for row in bad[: BAD_LINES_KEPT - len(account.first_bad)].tolist():
            text = self._line(data, row)[:BAD_LINE_BYTES_KEPT]
            line = NumberedLine(account.lines + row + 1, text.decode(errors="replace"))
            account.first_bad.append(line)

    def _messages(
        self,
        stream: Stream,
        format: LineFormat,
        account: Account,
        is_live: bool,
        envelopes: tuple[Envelope, ...],
    ) -> Iterator[Lines]:
        """The stream's lines, out of their envelopes. That copies them, so they can be written."""
        may_map = bool(envelopes) or not format.rewrites_text
        lines = self._whole_lines(stream, may_map, account, is_live)
        for depth, envelope in enumerate(envelopes):
            live = account if is_live and not depth else None
            lines = unwrapped(lines, envelope, MAX_LINE_BYTES, live)
        return lines

    def _whole_lines(
        self, stream: Stream, may_map: bool, account: Account, is_live: bool
    ) -> Iterator[Lines]:
        """The stream's lines: mapped for as long as they can be, and the rest copied."""
        if self._window and isinstance(stream, Stored) and may_map:
            yield from _mapped_lines(self._window, stream, account)
        yield from self._copied_lines(stream, account, is_live)

    def _copied_lines(self, stream: Stream, account: Account, is_live: bool) -> Iterator[Lines]:
        buffer, view = self._buffer, memoryview(self._buffer)
        held = 0
        while size := stream.readinto(view[held : held + self._block_bytes]):
            account.add_bytes(view[held : held + size])
            stop = buffer.rfind(b"\n", held, held + size) + 1
            held += size - stop
            if stop:
                account.whole_line_bytes = account.size - held
                yield Lines(self._data, 0, stop)
                view[:held] = view[stop : stop + held]
            if held > MAX_LINE_BYTES:
                if account.size - account.whole_line_bytes > MAX_UNBROKEN_BYTES:
                    raise EndlessInputError(
                        f"has over {MAX_UNBROKEN_BYTES >> 30} GiB with no line break"
                    )
                # Leading NULs are no part of the line. Of the rest, keep enough to be refused.
                start = leading_nuls(self._data[:held])
                held = min(held - start, MAX_LINE_BYTES + 1)
                if start:
                    view[:held] = view[start : start + held]
        if held and not is_live:
            buffer[held] = ord("\n")
            yield Lines(self._data, 0, held + 1)


def _read_again(
    refused: Refused, second: SecondChance, fields: tuple[Field, ...], account: Account, before: int
) -> Iterator[Block]:
    """The requests among refused lines, which come after `before` lines of the stream."""
    again = Account()
    yield from second.blocks(refused.text(refused.rows), fields, again)
    account.requests += again.requests
    account.bad_lines += again.bad_lines
    account.first_request = account.first_request or again.first_request
    for number, text in again.first_bad[: BAD_LINES_KEPT - len(account.first_bad)]:
        account.first_bad.append(NumberedLine(before + int(refused.rows[number - 1]) + 1, text))


def _mapped_lines(window: Window, stream: Stored, account: Account) -> Iterator[Lines]:
    while (place := stream.place()) and (shown := window.show_lines(place)):
        start, stop = shown
        stream.pass_over(stop - start)
        account.add_bytes(window.data[start:stop].data)
        account.whole_line_bytes = account.size
        yield Lines(window.data, start, stop, window.spare)


def leading_nuls(data: Bytes) -> int:
    """The number of NUL bytes at the start."""
    if len(data) and data[0]:
        return 0
    return int((data != 0).argmax()) if data.max(initial=0) else len(data)
