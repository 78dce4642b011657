"""Run a program over lines, cutting their fields into cells.

Each step runs over many lines before the next one starts. That costs no dispatch for each line,
and the processor overlaps the lines, since none waits for another.
"""

import numpy as np
from numpy.typing import NDArray

from logmap.logs.scanner.addresses import copy_addresses
from logmap.logs.scanner.jit import kernel, subroutine
from logmap.logs.scanner.lines import split_lines
from logmap.logs.scanner.machine import Bytes, Integers, load
from logmap.logs.scanner.members import cut_members
from logmap.logs.scanner.pairs import seek_values
from logmap.logs.scanner.program import Op, Program
from logmap.logs.scanner.spans import (
    ABSENT,
    ALL_BITS,
    byte,
    unpack,
)
from logmap.logs.scanner.steps import (
    BYTES_AT_ONCE,
    LINES_AT_ONCE,
    QUOTE,
    cut_lists,
    cut_names,
    cut_nothing,
    cut_numbers,
    cut_phrases,
    cut_quoted,
    cut_spaces,
    cut_statuses,
    cut_texts,
    cut_times,
    cut_tokens,
)
from logmap.logs.scanner.tails import FAILED, find_hosts, refuse_splices
from logmap.logs.scanner.targets import split_requests, split_targets

HASH = ord("#")
SCRATCH_ROWS = 3
SHARED_CELLS = 256
"""The size of a block's memo: the cell of `GET`, and at odd places those of some statuses."""

Flags = NDArray[np.bool_]


@subroutine
def _share(data: Bytes, cells: Integers, memo: Integers) -> None:
    for row in range(len(cells)):
        cell = cells[row]
        word = load(data, cell >> 32, 0xFFFFFF)
        place = np.uint64(word * 0x9E3779B1 >> 24 & SHARED_CELLS - 1 | 1)
        known = memo[place]
        if (load(data, known >> 32, 0xFFFFFF) == word) & (unpack(known)[1] == 3 == unpack(cell)[1]):
            cells[row] = known
        else:
            memo[place] = cell


@subroutine
def _run_layout(
    data: Bytes,
    starts: Integers,
    all_ends: Integers,
    steps: Integers,
    pictures: Bytes,
    cells: Integers,
    accepted: Flags,
    first: int,
    last: int,
    max_length: int,
) -> None:
    count = last - first
    cursors, ends, spare = cells[-1, :count], cells[-2, :count], cells[-3, :count]
    memo = cells[-3, -SHARED_CELLS:]
    line_starts, line_ends = starts[first:last], all_ends[first:last]
    for row in range(count):
        start = line_starts[row]
        ends[row] = line_ends[row]
        is_data = (0 < ends[row] - start <= max_length) & (byte(data, start) != HASH)
        cursors[row] = start if is_data else FAILED

    has_ended = False
    for row in steps:
        op, slot = row[0], row[1]
        step = (row[2], row[3], row[4], row[5], row[6])
        column = cells[slot, first:last]
        if op == Op.SHARE:
            _share(data, column, memo)
        elif has_ended:
            continue
        elif op == Op.TOKEN:
            cut_tokens(data, cursors, ends, column, step)
        elif op == Op.LIST:
            cut_lists(data, cursors, ends, column, step)
        elif op == Op.TEXT and step[0] & 0xFF == QUOTE:
            cut_quoted(data, cursors, ends, column, step, spare)
        elif op == Op.TEXT:
            cut_texts(data, cursors, ends, column, step)
        elif op == Op.PHRASE:
            cut_phrases(data, cursors, ends, column, step)
        elif op == Op.STATUS:
            cut_statuses(data, cursors, ends, column, step)
        elif op == Op.NUMBER:
            cut_numbers(data, cursors, ends, column, step)
        elif op == Op.TIME:
            cut_times(data, cursors, ends, column, step, pictures)
        elif op == Op.REQUEST:
            memo[0] = split_requests(data, cells, slot, first, count, memo[0])
        elif op == Op.TARGET:
            split_targets(data, cells, slot, first, count)
        elif op == Op.FILL:
            for line in range(count):
                column[line] = step[3]
        elif op == Op.ACCEPT:
            flags = accepted[first:last]
            is_any = False
            for line in range(count):
                flags[line] = cursors[line] != FAILED
                is_any |= flags[line]
            if not is_any:
                return
        elif op == Op.MORE:
            signs = ALL_BITS
            for line in range(count):
                signs &= cursors[line]
            has_ended = signs < 0
        elif op == Op.ADDRESS:
            copy_addresses(data, column, cells[step[3], first:last], step[4] != 0)
        elif op == Op.HOSTS:
            find_hosts(data, cursors, line_ends, cells[step[3], first:last], column, step[4])
        elif op == Op.SPLICES:
            refuse_splices(data, cursors, line_ends, column, accepted[first:last], step)
        elif op == Op.SEEK:
            lines = line_starts, line_ends
            seek_values(data, lines, cursors, ends, column, pictures, step, FAILED)
        elif op == Op.BACK:
            for line in range(count):
                cursors[line] -= step[3] * (cursors[line] >= 0)
        elif op == Op.NAME:
            cut_names(data, cursors, ends, column, step)
        elif op == Op.SPACES:
            cut_spaces(data, cursors, ends, column, step)
        elif op == Op.NOTHING:
            cut_nothing(data, cursors, ends, spare, step)
        elif op == Op.OBJECT:
            cut_members(data, cursors, ends, steps, pictures, cells, first, FAILED)
        elif op == Op.ENTER:
            for line in range(count):
                start, length = unpack(column[line])
                cursors[line] = FAILED if cursors[line] == FAILED else start
                ends[line] = start + length
                column[line] = 0


@subroutine
def _try_other_layouts(
    data: Bytes,
    starts: Integers,
    ends: Integers,
    program: Program,
    cells: Integers,
    accepted: Flags,
    first: int,
    last: int,
    max_length: int,
) -> int:
    """Try the later layouts on the refused lines of a batch. Returns how many stay refused.

    Those lines are gathered at the end of the arrays, so that each layout takes them together.
    """
    steps, bounds, pictures = program
    stop = aside = len(starts) - LINES_AT_ONCE
    is_stale = True
    for other in range(1, len(bounds)):
        if is_stale:
            stop, is_stale = aside, False
            for row in range(first, last):
                starts[stop], ends[stop] = starts[row], ends[row]
                stop += not accepted[row]
        if stop == aside or other + 1 == len(bounds):
            break
        layout = steps[bounds[other] : bounds[other + 1]]
        _run_layout(data, starts, ends, layout, pictures, cells, accepted, aside, stop, max_length)
        row = first
        for tried in range(aside, stop):
            if accepted[tried]:
                while starts[row] != starts[tried]:
                    row += 1
                accepted[row] = is_stale = True
                for field in range(len(cells) - SCRATCH_ROWS):
                    cells[field, row] = cells[field, tried]
    return stop - aside


@kernel
def cut(
    data: Bytes,
    at: int,
    stop: int,
    starts: Integers,
    ends: Integers,
    program: Program,
    cells: Integers,
    accepted: Flags,
    max_length: int,
    stop_word: int,
) -> tuple[int, int, int, bool]:
    """Cut the whole lines of `data[at:stop]`, until the arrays are full.

    Returns where to go on, the number of lines, how many were accepted, and whether it stopped
    early, after a refused line that starts with the eight bytes `stop_word`. The last SCRATCH_ROWS
    of `cells` are scratch space.
    """
    steps, bounds, pictures = program
    cells[-3, -SHARED_CELLS:] = ABSENT
    done = refused = 0
    while at < stop and done + 2 * LINES_AT_ONCE <= len(starts):
        first = done
        room = first + LINES_AT_ONCE
        count = 0
        for reach in (min(at + BYTES_AT_ONCE, stop), stop):
            if not count:
                count, at = split_lines(data, at, reach, starts[first:room], ends[first:room])
        if not count:  # The newline is gone, so the data is a mapped file that has changed.
            return stop, done, done - refused, False
        done += count
        layout = steps[bounds[0] : bounds[1]]
        _run_layout(data, starts, ends, layout, pictures, cells, accepted, first, done, max_length)
        flags, good = accepted[first:done], 0
        for line in range(count):
            good += flags[line]
        if good == count:
            continue
        last = first
        while last < done and (accepted[last] or load(data, starts[last], ALL_BITS) != stop_word):
            last += 1
        refused += _try_other_layouts(
            data, starts, ends, program, cells, accepted, first, last, max_length
        )
        if last < done:
            return starts[last + 1] if last + 1 < done else at, last + 1, last - refused, True
    return at, done, done - refused, False
