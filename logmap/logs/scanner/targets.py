"""Cut up a request line, the URL inside it, and that URL's query."""

import numpy as np

from logmap.logs.scanner.jit import inline, kernel, subroutine
from logmap.logs.scanner.machine import Bytes, Integers, load, prefetch_far
from logmap.logs.scanner.selection import AHEAD
from logmap.logs.scanner.spans import ABSENT, byte, copy, equal, find, find_far, span, unpack
from logmap.logs.scanner.values import is_digit

SPACE, SLASH, COLON, QUESTION_MARK, AMPERSAND, EQUALS, ASTERISK, UPPER_A, UPPER_Z = b" /:?&=*AZ"
LOWER_CASE = 0x20
LONG_NUMBER_DIGITS = 10
HTTP = int.from_bytes(b" HTTP/", "little")
GET_PATH = int.from_bytes(b"GET /", "little")
AUTHORITY_MARK = int.from_bytes(b"://", "little")


@subroutine
def split_requests(
    data: Bytes, cells: Integers, slot: int, first: int, count: int, get: int
) -> int:
    """`GET /a HTTP/1.1`. The target may hold spaces, and HTTP/0.9 names no protocol.

    All usual GETs share the cell `get`, which is returned, so later passes needn't fetch each.
    """
    requests, methods = cells[slot, first:], cells[slot + 1, first:]
    protocols, targets = cells[slot + 2, first:], cells[slot + 3, first:]
    for row in range(count):
        start, length = unpack(requests[row])
        end = stop = start + length
        if length > 9 and load(data, end - 9, 0xFFFFFFFFFFFF) == HTTP:
            stop = end - 9
            if (
                (load(data, start, 0xFFFFFFFFFF) == GET_PATH)
                & (byte(data, stop - 1) != SPACE)
                & (length > 13)
            ):
                methods[row] = get = get or span(start, start + 3)
                protocols[row], targets[row] = span(stop + 1, end), span(start + 4, stop)
                continue
        else:  # HTTP/2, or something odder.
            for at in range(end - 7, max(start, end - 12), -1):
                if load(data, at, 0xFFFFFFFFFFFF) == HTTP:
                    stop = at
        protocol = span(min(stop + 1, end), end)
        while stop > start and byte(data, stop - 1) == SPACE:
            stop -= 1
        gap = find(data, start, stop, SPACE)
        target = gap + 1
        while target < stop and byte(data, target) == SPACE:
            target += 1
        is_http = unpack(protocol)[1] or byte(data, target) == SLASH
        if target < stop and is_http and UPPER_A <= byte(data, start) <= UPPER_Z:
            methods[row] = span(start, gap)
            protocols[row] = protocol
            targets[row] = span(target, stop)
        else:
            methods[row] = protocols[row] = targets[row] = ABSENT
    return get


@subroutine
def split_targets(data: Bytes, cells: Integers, slot: int, first: int, count: int) -> None:
    """`/a?b`, or `http://host/a?b`. Only the second overwrites the scheme and the host."""
    targets, paths, queries = cells[slot, first:], cells[slot + 3, first:], cells[slot + 4, first:]
    for row in range(count):
        start, length = unpack(targets[row])
        end = start + length
        mark = find_far(data, start, end, QUESTION_MARK)
        if byte(data, start) != SLASH:
            colon = find(data, start, mark, COLON)
            if colon + 3 < mark and load(data, colon, 0xFFFFFF) == AUTHORITY_MARK:
                cells[slot + 1, first + row] = span(start, colon)
                start = find(data, colon + 3, mark, SLASH)
                cells[slot + 2, first + row] = span(colon + 3, start)
                if start == mark:  # No path means "/": borrow the one before the host.
                    paths[row] = span(colon + 2, colon + 3)
                    queries[row] = span(min(mark + 1, end), end)
                    continue
        paths[row] = span(start, mark)
        queries[row] = span(min(mark + 1, end), end)


@kernel
def drop_echoes(data: Bytes, cells: Integers, endings: Integers) -> None:
    """Empty each cell that ends with the text of the same line's cell in `endings`."""
    for row in range(len(cells)):
        start, length = unpack(cells[row])
        ending, size = unpack(endings[row])
        if 0 < size <= length and equal(data, start + length - size, data, ending, size):
            cells[row] = ABSENT


@inline
def _mark_of(data: Bytes, start: int, length: int) -> int:
    """One of 64 numbers, the same for a name in any letter case."""
    return (byte(data, start) | LOWER_CASE) + 11 * length & 63


@inline
def _is_among(data: Bytes, start: int, length: int, names: Bytes, name_spans: Integers) -> bool:
    """Whether the text is one of the names, in any letter case."""
    for index in range(len(name_spans)):
        name_at, name_length = unpack(name_spans[index])
        same = 0
        while same < length == name_length and (
            byte(data, start + same) | LOWER_CASE == byte(names, name_at + same) | LOWER_CASE
        ):
            same += 1
        if same == length == name_length:
            return True
    return False


@inline
def _has_long_number(data: Bytes, at: int, stop: int) -> bool:
    """Whether a text has as many digits on end as a time or a random number that defeats caches."""
    digits = 0
    while at < stop and digits < LONG_NUMBER_DIGITS:
        digits = digits + 1 if is_digit(byte(data, at)) else 0
        at += 1
    return digits == LONG_NUMBER_DIGITS


@kernel
def drop_values(
    data: Bytes, queries: Integers, lines: Integers, names: Bytes, name_spans: Integers, spare: int
) -> None:
    """Shorten `a=1&b=2` to `a=&b=` in these lines, but for the values of `names`.

    With no `=`, a digit is taken to start a value: `v17` becomes `v*`. A name in brackets, such as
    `(unnamed)`, keeps those that have no long number. In `/a/b` and `a/b`, the name is `/`. The
    results are written from `spare` on, or in place if that is 0.
    """
    marks, keeps_bare = 0, False
    for name in name_spans:
        marks |= 1 << _mark_of(names, *unpack(name))
        keeps_bare |= byte(names, unpack(name)[0]) == ord("(")
    written = spare
    for index in range(len(lines)):
        ahead, size = unpack(queries[lines[min(index + AHEAD, len(lines) - 1)]])
        prefetch_far(data, ahead, 0)
        prefetch_far(data, ahead, size)
        row = lines[index]
        at, length = unpack(queries[row])
        end = at + length
        start = written = written if spare else at
        while at < end:
            stop = find(data, at, end, AMPERSAND)
            keep = find(data, at, stop, EQUALS)
            slash = at
            while slash < keep and ord("a") <= byte(data, slash) <= ord("z"):
                slash += 1
            is_route = (slash < stop) & (byte(data, slash) == SLASH)
            name_at, keep = (slash, slash + 1) if is_route else (at, keep)
            may_be_named = marks >> _mark_of(data, name_at, keep - name_at) & 1
            named = may_be_named and _is_among(data, name_at, keep - name_at, names, name_spans)
            named = named or (keeps_bare and keep == stop and not _has_long_number(data, at, stop))
            is_bare = keep == stop and not named
            keep = stop if named else min(keep + (not is_route), stop)
            if spare and not is_bare:  # Room to spare allows whole words.
                copy(data, at, data, written, keep - at)
                written, at = written + keep - at, keep
            while at < keep:
                is_last = is_bare and is_digit(byte(data, at))
                data[np.uint64(written)] = ASTERISK if is_last else byte(data, at)
                written += 1
                at = keep if is_last else at + 1
            if stop < end:
                data[written] = AMPERSAND
                written += 1
            at = stop + 1
        queries[row] = span(start, written)
