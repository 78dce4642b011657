"""Remember the last lines that were read of a log, and find them again once it has been edited."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from zlib_ng import zlib_ng

from logmap.files.source import Source
from logmap.files.streams import read_up_to
from logmap.logs.account import Account
from logmap.logs.fields import Field
from logmap.logs.format import Extent
from logmap.logs.reader import MAX_LINE_BYTES, Block, Reader
from logmap.logs.scanner.machine import Integers
from logmap.logs.survey import Log

LAST_BYTES, LAST_LINES = 8 << 10, 32
ENOUGH_LINES = 3
"""Two logs may have fewer in common by chance."""

_CLOCK = re.compile(rb"(?<!\d)\d\d:\d\d:\d\d")
_SUM = (1 << 31) - 1


class Landmark(NamedTuple):
    """The last lines before some offset."""

    lines: Sequence[int] = ()
    """Of each: its CRC-32, above the sum of its bytes, which is quick to search for."""
    clocks: Sequence[str] = ()
    """Of each: the time of day in it, which an edit leaves alone. Empty if none was seen."""
    time: int | None = None
    """The latest of their times."""


def landmark_before(log: Log, offset: int, reader: Reader) -> Landmark:
    """The landmark at an offset. Only a plain log with times has one: other lines repeat."""
    if not (log.format.is_text and log.source.can_split and log.format.has(Field.TIME)):
        return Landmark()
    start = max(offset - LAST_BYTES, 0)
    with log.source.peek(start) as stream:
        lines = re.findall(rb".*\n", read_up_to(stream, offset - start))
    lines = lines[1 if start else 0 :][-LAST_LINES:]
    extent = Extent(log.source, offset - sum(map(len, lines)), offset)
    blocks = log.format.blocks(extent, reader, (Field.TIME,), Account(), None)
    time = max((int(_times(block).max()) for block in blocks), default=None)
    lines = [line for line in lines if not line.startswith(b"#")]
    return Landmark(list(map(_code, lines)), list(map(_clock, lines)), time)


def first_time(log: Log, reader: Reader) -> int | None:
    """The time of a log's first request, if it has one."""
    if log.format.has(Field.TIME):
        for block in log.format.first_blocks(log.source, reader, (Field.TIME,), Account()):
            return int(_times(block)[0])
    return None


def offsets_after(source: Source, landmarks: Sequence[Landmark]) -> list[int | None]:
    """Where each landmark ends in a source. None if too little of it is there."""
    ends = dict(_line_ends(source, {code for each in landmarks for code in each.lines}))
    return [_offset_after(source, landmark, ends) for landmark in landmarks]


def _offset_after(source: Source, landmark: Landmark, ends: dict[int, int]) -> int | None:
    found = [place for place, code in enumerate(landmark.lines) if code in ends]
    distinct = set(landmark.lines)
    if not found or len(distinct & ends.keys()) < min(ENOUGH_LINES, len(distinct)):
        return None
    offset = max(ends[landmark.lines[place]] for place in found)
    # Its later lines were deleted, or else they were edited and still show their times.
    if clocks := list(landmark.clocks[found[-1] + 1 :]):
        with source.peek(offset) as stream:
            following = re.findall(rb".*\n", read_up_to(stream, 2 * LAST_BYTES))
        for line in following:
            if _clock(line) not in clocks:
                break
            clocks.remove(_clock(line))
            offset += len(line)
    return offset


def _line_ends(source: Source, codes: Collection[int]) -> Iterator[tuple[int, int]]:
    """The code and the end of each line of a source that has one of these codes."""
    sums, offset, held = [code & _SUM for code in codes], 0, b""
    with source.open() as stream:
        while more := read_up_to(stream, MAX_LINE_BYTES):
            content = held + more
            data = np.frombuffer(content, np.uint8)
            edges = np.concatenate([[0], np.flatnonzero(data == ord("\n")) + 1])
            totals = np.add.reduceat(data[: edges[-1]], edges[:-1], dtype=np.uint32)
            for row in np.flatnonzero(np.isin(totals, sums)):
                if (code := _code(content[edges[row] : edges[row + 1]])) in codes:
                    yield code, offset + int(edges[row + 1])
            held = content[edges[-1] :][-LAST_BYTES:]
            offset += len(content) - len(held)


def _code(line: bytes) -> int:
    return int(zlib_ng.crc32(line)) << 31 | sum(line)


def _clock(line: bytes) -> str:
    return match[0].decode() if (match := _CLOCK.search(line)) else ""


def _times(block: Block) -> Integers:
    return block.cells[Field.TIME, : block.size]
