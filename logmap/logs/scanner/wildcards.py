"""Match paths against patterns that are texts with stars between them."""

import numpy as np

from logmap.logs.scanner.jit import inline, kernel, subroutine
from logmap.logs.scanner.machine import (
    Bytes,
    Integers,
    load,
    load_item,
    lowest_bit,
    match_bits,
    prefetch_far,
)
from logmap.logs.scanner.spans import ALL_BITS, byte, short_word, unpack
from logmap.logs.scanner.targets import LOWER_CASE

SLASH, DOT, PERCENT, COMMA, NINE, LOWER_A, UNDERSCORE, UPPER_A, EIGHT = b"/.%,9a_A8"
SPACE_DIGITS = int.from_bytes(b"20", "little")
AHEAD = 24
UNSURE = -1
CHUNK = 64

_MASKS = np.repeat(np.array([1, 0], np.uint8), CHUNK)

Patterns = tuple[Bytes, Integers, Integers, int]
"""Text; each piece's span in it; where each pattern's pieces start, and the last's stop; and the
bits that are ignored in each word, to ignore case."""


@inline
def _is_unusual(value: np.uint8, following: np.uint8) -> np.uint8:
    """Bytes keep their width, so that a loop over this takes sixteen at a time."""
    is_letter = np.uint8(np.uint8(value | LOWER_CASE) - LOWER_A) < np.uint8(26)
    is_mark = np.uint8(value - COMMA) <= np.uint8(NINE - COMMA)
    is_usual = is_letter | is_mark | (value == np.uint8(UNDERSCORE))
    return np.uint8(~is_usual | (value == np.uint8(SLASH)) & (following == np.uint8(DOT)))


@inline
def _has_unusual(data: Bytes, at: int, length: int) -> bool:
    """The loop's length is whole vectors, and not a constant, which LLVM would unroll instead."""
    found = np.uint8(0)
    while length > 0:
        masks = CHUNK - min(length, CHUNK)
        for offset in range(CHUNK | length >> 32):
            place = np.uint64(at + offset)
            is_unusual = _is_unusual(data[place], data[place + np.uint64(1)])
            found = np.uint8(found | is_unusual & _MASKS[np.uint64(masks + offset)])
        at, length = at + CHUNK, length - CHUNK
    return bool(found)


@inline
def _is_hex(value: int, least: int) -> bool:
    return least <= value <= NINE or UPPER_A <= value < UPPER_A + 6


@subroutine
def _has_only_normal_escapes(data: Bytes, at: int, end: int) -> bool:
    """Whether all that is unusual is escapes, in upper case, of a space or a byte past ASCII."""
    while at < end:
        if byte(data, at) == PERCENT and at + 2 < end:
            is_high = _is_hex(byte(data, at + 1), EIGHT) and _is_hex(byte(data, at + 2), NINE - 9)
            if not (is_high or load(data, at + 1, 0xFFFF) == SPACE_DIGITS):
                return False
            at += 3
        elif _is_unusual(data[at], data[at + 1]):
            return False
        else:
            at += 1
    return True


@inline
def _is_at(data: Bytes, at: int, piece: int, patterns: Patterns) -> bool:
    text, _, _, ignored = patterns
    start, length = unpack(piece)
    whole, differences = length & ~7, 0
    for done in range(0, whole, 8):
        differences |= load(data, at + done, ALL_BITS) ^ load(text, start + done, ALL_BITS)
    rest = short_word(data, at + whole, length & 7) ^ short_word(text, start + whole, length & 7)
    return (differences | rest) & ~ignored == 0


@inline
def _find(data: Bytes, at: int, last: int, piece: int, patterns: Patterns) -> int:
    """The first place up to `last` at which a piece starts, or one past that."""
    text, _, _, ignored = patterns
    start, length = unpack(piece)
    for chunk in range(at, last + 1, CHUNK):
        places = ALL_BITS
        for offset in (0, length >> 1):
            value = byte(text, start + offset)
            found = match_bits(data, chunk + offset, value)
            if ignored:
                found |= match_bits(data, chunk + offset, value ^ LOWER_CASE)
            places &= found
        while places != 0:
            place = chunk + lowest_bit(places)
            if place > last:
                break
            if _is_at(data, place, piece, patterns):
                return place
            places ^= 1 << lowest_bit(places)
    return max(at, last + 1)


@inline
def _matches(data: Bytes, cell: int, first: int, last: int, patterns: Patterns) -> bool:
    """Whether a text starts with the piece `first`, ends with `last`, and has those between."""
    pieces = patterns[1]
    at, length = unpack(cell)
    head, tail = unpack(pieces[first])[1], unpack(pieces[last])[1]
    end = at + max(length - tail, 0)
    fits = length == head if first == last else length >= head + tail
    has_ends = _is_at(data, at, pieces[first], patterns) & _is_at(data, end, pieces[last], patterns)
    if last - first < 2:
        return fits & has_ends
    if not (fits and has_ends):
        return False
    at += head
    for place in range(first + 1, last):
        size = unpack(pieces[place])[1]
        at = _find(data, at, end - size, pieces[place], patterns) + size
    return at <= end


@kernel
def match_paths(
    data: Bytes, paths: Integers, patterns: Patterns, has_escapes: int, matched: Integers
) -> None:
    """Set a bit for each pattern that a path matches. No piece may be longer than the padding.

    A path gets UNSURE unless it is absolute and has only letters, digits, `,-./_` and no `/.`.
    If the paths `has_escapes`, those that no one would spell otherwise may be there too.
    """
    starts = patterns[2]
    for line in range(len(paths)):
        ahead, size = unpack(load_item(paths, min(line + AHEAD, len(paths) - 1), ALL_BITS))
        prefetch_far(data, ahead, 0)
        prefetch_far(data, ahead, max(size, CHUNK))
        at, length = unpack(paths[line])
        bits = 0
        for number in range(len(starts) - 1):
            is_match = _matches(data, paths[line], starts[number], starts[number + 1] - 1, patterns)
            bits |= is_match << number
        if not length or byte(data, at) != SLASH:
            bits = UNSURE
        elif _has_unusual(data, at, length):
            is_sure = has_escapes and _has_only_normal_escapes(data, at, at + length)
            bits = bits if is_sure else UNSURE
        matched[line] = bits
