"""The hash table behind a Dictionary.

An entry has a text, and a *key*: `parent << 32 | tag << 24 | length`. Its *identity* is the text's
digest xored with the key. A lookup compares only that, so it fetches no stored text.

A lookup touches a *bucket* and a *record*. The bucket is one cache line: a byte of each of up to
twelve hashes, and then their codes. The record is the identity and then any *payload*, which in an
array of its own would cost one more miss of the caches and the page tables.
"""

import numpy as np

from logmap.logs.scanner.digests import LOW_HALF, ODD, Digest, fold
from logmap.logs.scanner.jit import inline, kernel, subroutine
from logmap.logs.scanner.machine import (
    STRIDE,
    Bytes,
    Integers,
    first_match,
    load,
    load_item,
    prefetch_far,
    store,
)
from logmap.logs.scanner.spans import ALL_BITS, byte, copy, unpack

CACHE_LINE = 64
BUCKET_ENTRIES = 12
IDENTITY_WORDS = 2
LENGTH_BITS = 0xFFFFFF
AHEAD = 16

Entries = tuple[Integers, Integers, Bytes]
"""Each code's key, where its text starts, and all the texts on end."""
Table = tuple[Bytes, Integers, int, Digest, Entries, Integers]
"""The buckets, the records, their width in words, the seeds, the entries, and their number.

The buckets are a power of two, and one to spare.
"""


@inline
def hash_of(identity: Digest) -> int:
    return fold(identity[0] ^ identity[1], ODD)


@inline
def bucket_of(buckets: Bytes, hashed: int) -> int:
    return hashed >> 2 & len(buckets) - 2 * CACHE_LINE


@inline
def _mark_of(hashed: int) -> int:
    return max(hashed & 0xFF, 1)


@inline
def _code_at(buckets: Bytes, bucket: int, place: int) -> int:
    return load(buckets, bucket + 16 + 4 * place, LOW_HALF)


@inline
def guess(buckets: Bytes, hashed: int) -> int:
    """The code that the entry with this hash most likely has, or 0. It takes no branch."""
    bucket = bucket_of(buckets, hashed)
    place = first_match(buckets, bucket, _mark_of(hashed))
    return _code_at(buckets, bucket, place) & place - 16 >> 8


@inline
def has_identity(records: Integers, record: int, identity: Digest) -> bool:
    low, high = load_item(records, record, ALL_BITS), load_item(records, record + 1, ALL_BITS)
    return low ^ identity[0] | high ^ identity[1] == 0


@inline
def _file(buckets: Bytes, hashed: int, code: int) -> None:
    while True:
        bucket = bucket_of(buckets, hashed)
        place = first_match(buckets, bucket, 0)
        if place < BUCKET_ENTRIES:
            buckets[np.uint64(bucket + place)] = _mark_of(hashed)
            at = bucket + 12 + 4 * place  # The word that ends with the code is within the line.
            store(buckets, at, load(buckets, at, LOW_HALF) | code << 32)
            return
        hashed += 4 * CACHE_LINE


@subroutine
def code_of(data: Bytes, at: int, key: int, identity: Digest, table: Table) -> int:
    """Find the entry, or add it with its text, which is at `at`."""
    buckets, records, width, _, (keys, starts, texts), size = table
    hashed = hash_of(identity)
    while True:
        bucket = bucket_of(buckets, hashed)
        filled = first_match(buckets, bucket, 0)
        for place in range(first_match(buckets, bucket, _mark_of(hashed)), filled):
            code = _code_at(buckets, bucket, place)
            is_marked = byte(buckets, bucket + place) == _mark_of(hashed)
            if is_marked and has_identity(records, code * width, identity):
                return code
        if filled < BUCKET_ENTRIES:
            break
        hashed += 4 * CACHE_LINE
    code, length = int(size[0]), key & LENGTH_BITS
    size[0] = code + 1
    _file(buckets, hashed, code)
    records[code * width], records[code * width + 1] = identity
    keys[code], starts[code + 1] = key, starts[code] + length
    copy(data, at, texts, starts[code], length)
    return code


@kernel
def refile(table: Table) -> None:
    """Put every entry in the buckets, which are empty."""
    buckets, records, width, _, _, size = table
    end = size[0] * width
    for code in range(1, size[0]):
        record = code * width
        ahead = min(record + AHEAD * width, end - width)
        prefetch_far(buckets, bucket_of(buckets, hash_of((records[ahead], records[ahead + 1]))), 0)
        _file(buckets, hash_of((records[record], records[record + 1])), code)


@kernel
def recall(
    entries: Entries, codes: Integers, tag: int, parents: Integers, offsets: Integers, text: Bytes
) -> None:
    """Write the parent, and the value for `tag`, of each of these entries.

    That is the value of the entry or of its nearest ancestor with the tag. Values that do not fit
    in `text` are only measured.
    """
    keys, starts, texts = entries
    written = 0
    for row in range(len(codes)):
        ahead = codes[min(row + 2 * AHEAD, len(codes) - 1)]
        prefetch_far(keys, ahead, 0)
        prefetch_far(starts, ahead, 0)
        at = starts[codes[min(row + AHEAD, len(codes) - 1)]]
        prefetch_far(texts, at, 0)
        prefetch_far(texts, at, STRIDE)
        code = codes[row]
        parents[row], _ = unpack(keys[code])
        while code and keys[code] >> 24 & 0xFF != tag:
            code, _ = unpack(keys[code])
        length = keys[code] & LENGTH_BITS
        if written + length + 16 <= len(text):
            copy(texts, starts[code], text, written, length)
        written += length
        offsets[row + 1] = written
