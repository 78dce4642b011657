"""Find the few lines whose client may change an estimate of how many clients there are."""

import numpy as np
from numpy.typing import NDArray

from logmap.logs.scanner.digests import FINGERPRINT_SEEDS, fingerprint_of
from logmap.logs.scanner.jit import inline, kernel
from logmap.logs.scanner.machine import Bytes, Integers, first_match, load, load_item, prefetch_far
from logmap.logs.scanner.spans import ALL_BITS, unpack
from logmap.logs.scanner.traits import COLON, COMMA
from logmap.logs.scanner.values import EACH_BYTE

PERCENT = ord("%")
LONGEST_IPV4 = len("255.255.255.255")
AHEAD = 40
TOP_BITS = 15
"""Of a hash: as many as a register's bound holds."""
_SEED, _OTHER_SEED = FINGERPRINT_SEEDS


@inline
def _is_bare_ipv4(data: Bytes, at: int, length: int) -> bool:
    """Whether a cell has only digits, dots and such other marks as decoding leaves alone."""
    if not 8 <= length <= LONGEST_IPV4:
        return False
    head, tail = load(data, at, ALL_BITS), load(data, at + length - 8, ALL_BITS)
    others = (head ^ 0x20 * EACH_BYTE | tail ^ 0x20 * EACH_BYTE) >> 5 & 7 * EACH_BYTE
    mark = min(first_match(data, at, COLON), first_match(data, at, COMMA))
    return (others == 0) & (min(mark, first_match(data, at, PERCENT)) >= length)


@kernel
def select_rarer_hashes(
    data: Bytes,
    cells: Integers,
    sketches: tuple[Integers, Integers, NDArray[np.uint16]],
    lines: Integers,
) -> int:
    """Put in `lines` all but those whose hash can't raise a HyperLogLog. Returns how many.

    `sketches` are each line's code; each code's row of bounds, or -1; and those rows. A register's
    bound is the distance of its smallest hash so far from the largest possible.
    """
    codes, row_of_code, bounds = sketches
    count = 0
    for line in range(len(cells)):
        prefetch_far(data, load_item(cells, min(line + AHEAD, len(cells) - 1), ALL_BITS) >> 32, 0)
        at, length = unpack(cells[line])
        row, is_picked = load_item(row_of_code, codes[line], ALL_BITS), length > 0
        if row >= 0 and _is_bare_ipv4(data, at, length):
            top = fingerprint_of(data, at, length, _SEED) >> 32 - TOP_BITS
            low = fingerprint_of(data, at, length, _OTHER_SEED)
            place = np.uint64(row), np.uint64(low & bounds.shape[1] - 1)
            distance = (1 << TOP_BITS) - top
            is_picked = (distance > bounds[place]) | (top == 0)
            bounds[place] = max(bounds[place], distance)
        lines[np.uint64(count)] = line
        count += is_picked
    return count
