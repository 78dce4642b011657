"""Work out a number from the text of a line's cells."""

from logmap.logs.scanner.digests import FINGERPRINT_SEEDS, fold, word_of
from logmap.logs.scanner.jit import inline, kernel
from logmap.logs.scanner.machine import Bytes, Integers, first_match, prefetch
from logmap.logs.scanner.spans import ABSENT, byte, equal, find_far, unpack

SLASH, COLON, COMMA, DOT, OPEN_BRACKET, CLOSE_BRACKET = b"/:,.[]"
HOST_BYTES_AT_LEAST = len("https://")
AHEAD = 40
FAR_AHEAD = 200
"""For loops that pass over most lines."""
NETWORK_GROUPS = 4
ADDRESS_BITS = 24
SHORT_TEXT_BYTES = 40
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
    if min(first_match(data, at, COLON), first_match(data, at, COMMA)) < length:
        end = at + length
        at += byte(data, at) == OPEN_BRACKET
        length = _address_end(data, at, end) - at
    mixed = _OTHER_SEED
    while True:
        mixed = fold(word_of(data, at, length, 0) ^ _SEED, word_of(data, at, length, 8) ^ mixed)
        if length <= 16:
            return max(mixed * _OTHER_SEED >> 32 & (1 << ADDRESS_BITS) - 1, 1)
        at, length = at + 16, length - 16


@kernel
def hash_addresses(data: Bytes, cells: Integers, hashes: Integers) -> None:
    for line in range(len(cells)):
        hashes[line] = hash_address(data, *unpack(cells[line]))


@kernel
def empty_where_short_text_starts(
    data: Bytes, texts: Integers, word: int, size: int, cells: Integers
) -> None:
    """Empty each cell whose line's text is short, and starts with the `size` bytes of `word`."""
    for line in range(len(texts)):
        at, length = unpack(texts[min(line + FAR_AHEAD, len(texts) - 1)])
        prefetch(data, at * (length <= SHORT_TEXT_BYTES), 0)
        at, length = unpack(texts[line])
        # Times a truth value: a long text's bytes are not fetched, and that takes no branch.
        is_short = (size <= length) & (length <= SHORT_TEXT_BYTES)
        if is_short & (word_of(data, at * is_short, size, 0) == word):
            cells[line] = ABSENT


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
