"""Hash the text of a cell."""

import numpy as np

from logmap.logs.scanner.jit import inline, kernel
from logmap.logs.scanner.machine import STRIDE, Bytes, Integers, high_product, load, low_product
from logmap.logs.scanner.spans import ALL_BITS, short_word, unpack

LOW_HALF = 0xFFFFFFFF
ODD = 0x2545F4914F6CDD1D
FINGERPRINT_SEEDS = (0x243F6A8885A308D3, 0x13198A2E03707345)

_MASKS = np.repeat(np.array([0xFF, 0], np.uint8), STRIDE)

Digest = tuple[int, int]


@inline
def fold(left: int, right: int) -> int:
    """The two halves of a 128-bit product, xored: a strong mix in three instructions."""
    return low_product(left, right) ^ high_product(left, right)


@inline
def word_of(data: Bytes, at: int, length: int, offset: int) -> int:
    """The eight bytes at `offset` in a text, with zeros past its end. `offset` is below STRIDE."""
    mask = load(_MASKS, STRIDE - min(length, STRIDE) + offset, ALL_BITS)
    return load(data, at + offset, mask)


@inline
def digest_of(data: Bytes, at: int, length: int, seeds: Digest) -> Digest:
    """128 bits, which with its length stand for a text.

    The seeds are random and secret, so no visitor can choose texts that collide. By chance, two of
    ten million texts collide less often than a machine's memory flips a bit.
    """
    if length < 8:
        left = short_word(data, at, length) ^ seeds[0]
        return low_product(left, seeds[1]), high_product(left, seeds[1])
    low = high = 0
    while length > 0:
        for offset in range(0, STRIDE, 16):
            left = word_of(data, at, length, offset) ^ seeds[0] ^ high
            right = word_of(data, at, length, offset + 8) ^ seeds[1] ^ low
            low, high = low_product(left, right), high_product(left, right)
        at, length = at + STRIDE, length - STRIDE
    return low, high


@inline
def fingerprint_of(data: Bytes, at: int, length: int, seed: int) -> int:
    """A hash of 32 bits. It is stored, so it must never change."""
    first = short_word(data, at, length) if length < 8 else 0
    mixed = fold(first ^ seed, length ^ low_product(seed, seed))
    for start in range(0, length * (length >= 8), STRIDE):
        for offset in range(0, STRIDE, 16):
            left = word_of(data, at + start, length - start, offset)
            right = word_of(data, at + start, length - start, offset + 8)
            mixed = fold(left ^ seed, right ^ mixed)
    return low_product(mixed, ODD) >> 32 & LOW_HALF


@kernel
def fingerprint(data: Bytes, cells: Integers, seed: int, hashes: Integers) -> None:
    """Shift each text's fingerprint into `hashes`."""
    for row in range(len(hashes)):
        at, length = unpack(cells[row])
        hashes[row] = hashes[row] << 32 | fingerprint_of(data, at, length, seed)
