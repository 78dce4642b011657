"""Pointer and vector operations: the only code that bounds checks cannot see.

Each is written here as plain indexing, which checked runs use. `instructions.py` has the LLVM
instructions that replace it otherwise. All of them assume a little-endian machine.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from logmap.logs.scanner.jit import inline

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]

PADDING = 128
"""Spare bytes that every buffer has past its data, since loads are wider than what they need."""

STRIDE = 48
"""Bytes hashed or compared without a branch. Most paths fit, so their lengths cost nothing."""


@inline
def _forward(index: int) -> int:
    if index < 0:  # NumPy would count from the end, where a pointer would not.
        raise IndexError("index is out of bounds")
    return index


@inline
def load(data: Bytes, at: int, mask: int) -> int:
    """The eight bytes from `at`, as one word, masked."""
    word = 0
    for offset in range(8):
        word |= int(np.int64(data[_forward(at + offset)])) << 8 * offset
    return word & mask


@inline
def load_item(array: Integers, index: int, mask: int) -> int:
    return int(array[_forward(index)] & mask)


@inline
def store(data: Bytes, at: int, word: int) -> int:
    for offset in range(8):
        data[_forward(at + offset)] = word >> 8 * offset & 0xFF
    return word


@inline
def first_match(data: Bytes, at: int, value: int) -> int:
    """Which of the 16 bytes from `at` first equals `value`; 16 if none does."""
    found = 16
    for offset in range(15, -1, -1):
        if data[_forward(at + offset)] == value:
            found = offset
    return found


@inline
def match_bits(data: Bytes, at: int, value: int) -> int:
    """One bit for each of the 64 bytes from `at`, set where it equals `value`."""
    bits = 0
    for offset in range(64):
        if data[_forward(at + offset)] == value:
            bits |= 1 << offset
    return bits


@inline
def equal_bits(left: Bytes, left_at: int, right: Bytes, right_at: int) -> int:
    """One bit for each of STRIDE pairs of bytes, set where they are equal."""
    bits = 0
    for offset in range(STRIDE):
        if left[_forward(left_at + offset)] == right[_forward(right_at + offset)]:
            bits |= 1 << offset
    return bits


@inline
def prefetch(array: NDArray[Any], index: int, offset: int) -> int:
    """Start to fetch the memory `offset` bytes past an element. It never faults."""
    return offset


@inline
def prefetch_far(array: NDArray[Any], index: int, offset: int) -> int:
    """The same, into the second cache. Of many scattered ones, fewer such are dropped."""
    return offset


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set; 64 if none is."""
    return ((bits & -bits) or 1 << 64).bit_length() - 1


def low_product(left: int, right: int) -> int:
    """The lower half of a 128-bit product. Unlike `*`, it may overflow."""
    return (left * right + 2**63) % 2**64 - 2**63


def high_product(left: int, right: int) -> int:
    """The upper half of the product of two words, taken as unsigned."""
    return ((left % 2**64 * (right % 2**64) >> 64) + 2**63) % 2**64 - 2**63
