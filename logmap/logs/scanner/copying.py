"""Copy some of a block's lines to another."""

from logmap.logs.scanner.jit import kernel
from logmap.logs.scanner.machine import PADDING, Bytes, Integers, load_item, prefetch_far
from logmap.logs.scanner.spans import ALL_BITS, copy, span, unpack

AHEAD = 8


@kernel
def copy_cells(
    cells: Integers, lines: Integers, fields: Integers, target: Integers, first: int
) -> None:
    """Copy the lines' cells of some fields to `target`, from its line `first`.

    If the lines are in order, that may be the start of `cells` itself.
    """
    for field in fields:
        source, copies = cells[field], target[field, first:]
        for place in range(len(lines)):
            copies[place] = load_item(source, lines[place], ALL_BITS)


@kernel
def move_texts(
    data: Bytes, cells: Integers, fields: Integers, lines: tuple[int, int], room: Bytes, used: int
) -> tuple[int, int]:
    """Copy the texts of a range of lines to `room`, and point their cells there.

    It stops at a line that doesn't fit. Returns that line, and how much of `room` is then used.
    """
    first, stop = lines
    for line in range(first, stop):
        needed = PADDING
        for field in fields:
            at, length = unpack(cells[field, min(line + AHEAD, stop - 1)])
            prefetch_far(data, at, 0)
            prefetch_far(data, at, length)
            needed += unpack(cells[field, line])[1]
        if used + needed > len(room):
            return line, used
        for field in fields:
            at, length = unpack(cells[field, line])
            copy(data, at, room, used, length)
            cells[field, line] = span(used, used + length)
            used += length
    return stop, used
