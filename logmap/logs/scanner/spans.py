"""Find and compare runs of bytes. A span is one integer: its start above, its length below."""

import numpy as np

from logmap.logs.scanner.jit import inline, subroutine
from logmap.logs.scanner.machine import (
    STRIDE,
    Bytes,
    Integers,
    equal_bits,
    first_match,
    load,
    load_item,
    lowest_bit,
    match_bits,
    store,
)

BACKSLASH = ord("\\")
ALL_BITS = -1
ABSENT = 0


@inline
def span(start: int, stop: int) -> int:
    return start << 32 | stop - start


@inline
def unpack(cell: int) -> tuple[int, int]:
    """The start and the length of a span."""
    return cell >> 32, cell & 0xFFFFFFFF


@inline
def byte(data: Bytes, at: int) -> int:
    return load(data, at, 0xFF)


@inline
def find(data: Bytes, at: int, end: int, value: int) -> int:
    """Where `value` first occurs from `at`, or `end`. For fields that are usually short."""
    while True:
        offset = first_match(data, at, value)
        at += offset
        if offset < 16 or at >= end:
            return min(at, end)


@inline
def find_far(data: Bytes, at: int, end: int, value: int) -> int:
    """Where `value` first occurs from `at`, or `end`. For fields that are usually long."""
    while True:
        offset = lowest_bit(match_bits(data, at, value))
        at += offset
        if (offset < 64) | (at >= end):
            return min(at, end)


@subroutine
def find_each(
    data: Bytes, starts: Integers, ends: Integers, value: int, places: Integers, waiting: Integers
) -> None:
    """Set each place to the first `value` from its start, or to its end or past.

    A negative start finds nothing. Each round looks 64 bytes on for those that still wait, so no
    branch depends on a length. `waiting` is scratch space.
    """
    count = 0
    for row in range(len(places)):
        at, end = starts[row], ends[row]
        at = at if at >= 0 else end
        offset = lowest_bit(match_bits(data, at, value))
        places[row] = at + offset
        waiting[np.uint64(count)] = row
        count += (offset == 64) & (at + 64 < end)
    while count:
        left = 0
        for index in range(count):
            row = waiting[index]
            at = load_item(places, row, ALL_BITS)
            offset = lowest_bit(match_bits(data, at, value))
            places[np.uint64(row)] = at + offset
            waiting[np.uint64(left)] = row
            left += (offset == 64) & (at + 64 < load_item(ends, row, ALL_BITS))
        count = left


@inline
def is_escaped(data: Bytes, start: int, at: int) -> bool:
    run = at
    while run > start and byte(data, run - 1) == BACKSLASH:
        run -= 1
    return (at - run) & 1 == 1


@inline
def short_word(data: Bytes, at: int, length: int) -> int:
    """The fewer than eight bytes from `at`, as one word."""
    return load(data, at, (1 << 8 * length) - 1)


@inline
def equal(left: Bytes, left_at: int, right: Bytes, right_at: int, length: int) -> bool:
    done = 0
    while True:
        same = lowest_bit(~equal_bits(left, left_at + done, right, right_at + done))
        done += same
        if (same < STRIDE) | (done >= length):
            return done >= length


@inline
def copy(source: Bytes, at: int, target: Bytes, to: int, length: int) -> None:
    """Copy whole words, so up to 15 bytes more than `length`."""
    for offset in range(0, length, 16):
        store(target, to + offset, load(source, at + offset, ALL_BITS))
        store(target, to + offset + 8, load(source, at + offset + 8, ALL_BITS))
