"""Work out a number from the text of a line's cells."""

from logmap.logs.scanner.digests import FINGERPRINT_SEEDS, fold, word_of
from logmap.logs.scanner.jit import inline, kernel, subroutine
from logmap.logs.scanner.machine import Bytes, Integers, first_match
from logmap.logs.scanner.spans import byte, equal, find_far, unpack
from logmap.logs.scanner.values import EACH_BYTE

SLASH, COLON, COMMA, DOT, OPEN_BRACKET, CLOSE_BRACKET = b"/:,.[]"
HOST_BYTES_AT_LEAST = len("https://")
NETWORK_GROUPS = 4
ADDRESS_BITS = 24
_SEED, _OTHER_SEED = FINGERPRINT_SEEDS


@inline
def _address_end(data: Bytes, at: int, end: int) -> int:
    """Where an address ends: before a port, a second address, or an IPv6 address's second half."""
    colons, is_dotted = 0, False
    while at < end:
        value = byte(data, at)
        is_dotted |= value == DOT
        colons += value == COLON
        if value in (COMMA, CLOSE_BRACKET):
            break
        if value == COLON and (is_dotted or colons == NETWORK_GROUPS):
            break
        at += 1
    return at


@inline
def hash_address(data: Bytes, at: int, length: int) -> int:
    """A number above 0 that fits in ADDRESS_BITS. It is stored, so it must never change."""
    first, second = word_of(data, at, length, 0), word_of(data, at, length, 8)
    # In a comma or a colon, but in no digit or dot, bit 3 is set and bits 1 and 2 differ.
    signs = first >> 2 & (first ^ first >> 1) | second >> 2 & (second ^ second >> 1)
    is_plain = (signs & 2 * EACH_BYTE == 0) & (length <= 16)
    return (
        _finish(fold(first ^ _SEED, second ^ _OTHER_SEED))
        if is_plain
        else _hash_any(data, at, length)
    )


@inline
def _finish(mixed: int) -> int:
    return max(mixed * _OTHER_SEED >> 32 & (1 << ADDRESS_BITS) - 1, 1)


@subroutine
def _hash_any(data: Bytes, at: int, length: int) -> int:
    if min(first_match(data, at, COLON), first_match(data, at, COMMA)) < length:
        end = at + length
        at += byte(data, at) == OPEN_BRACKET
        length = _address_end(data, at, end) - at
    mixed = _OTHER_SEED
    while True:
        mixed = fold(word_of(data, at, length, 0) ^ _SEED, word_of(data, at, length, 8) ^ mixed)
        if length <= 16:
            return _finish(mixed)
        at, length = at + 16, length - 16


@kernel
def hash_addresses(data: Bytes, cells: Integers, hashes: Integers) -> None:
    for line in range(len(cells)):
        hashes[line] = hash_address(data, *unpack(cells[line]))


@inline
def names_other_page(data: Bytes, url: int, path: int, query: int) -> bool:
    """Whether a URL has more than `/` after its host, and not the line's own path and query."""
    at, length = unpack(url)
    if length <= HOST_BYTES_AT_LEAST:
        return False
    end = at + length
    at = find_far(data, at + HOST_BYTES_AT_LEAST, end, SLASH)
    path_at, path_length = unpack(path)
    query_at, query_length = unpack(query)
    is_own = (
        end - at == path_length + query_length + (query_length > 0)
        and equal(data, at, data, path_at, path_length)
        and equal(data, end - query_length, data, query_at, query_length)
    )
    return end - at > 1 and not is_own
