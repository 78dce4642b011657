"""Look up a block's cells in a hash table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from logmap.logs.scanner.digests import LOW_HALF, ODD, digest_of
from logmap.logs.scanner.endings import length_to
from logmap.logs.scanner.hash_table import (
    Table,
    bucket_of,
    code_of,
    guess,
    has_identity,
    hash_of,
)
from logmap.logs.scanner.jit import inline, kernel, subroutine
from logmap.logs.scanner.machine import Bytes, Integers, load_item, low_product, prefetch_far
from logmap.logs.scanner.spans import ALL_BITS, short_word, unpack

COMBINED_AT_ONCE = 512
MEMO_WORDS = 2 << 14
AHEAD = 16
LOOKUPS_AT_ONCE = 512
RECENT_SLOTS = 1 << 16
"""A popular entry's bucket would have a page of a huge table to itself. Here they sit together."""
SCRATCH_WORDS = 5 * LOOKUPS_AT_ONCE

Lookup = tuple[Bytes, Integers, Integers, Table, Integers, Integers, tuple[int, int]]
"""The data, each line's cell, each code's parent, the table, two scratch arrays, and for a cell
its most bytes and its ending."""


@kernel
def combine(
    data: Bytes,
    all_cells: Integers,
    tags: Integers,
    first_tag: int,
    all_codes: Integers,
    table: Table,
    memo: Integers,
    start: int,
    most_entries: int,
) -> int:
    """Chain to each line's code an entry for its cell in each of the rows `tags`.

    It goes from the line `start` until the table could outgrow `most_entries`, and returns where it
    stopped. `memo` holds the codes of some entries, each after a word that stands for the entry: 64
    bits of its identity, or for a short one its very bits.
    """
    for first in range(start, len(all_codes), COMBINED_AT_ONCE):
        if table[5][0] + COMBINED_AT_ONCE * len(tags) > most_entries:
            return first
        codes = all_codes[first : first + COMBINED_AT_ONCE]
        for tag in tags:
            cells = all_cells[tag, first : len(all_codes)]
            present = 0
            for row in range(len(codes)):
                present |= cells[row]
            for row in range(len(codes) if present & LOW_HALF else 0):
                at, length = unpack(cells[row])
                if not length:
                    continue
                key = codes[row] << 32 | first_tag + tag << 24 | length
                low = high = 0
                if length < 4:  # Such cells are mostly shared, and near.
                    mark = length << 61 | key ^ length | short_word(data, at, length)
                else:
                    ahead, size = unpack(
                        load_item(cells, min(row + 2 * AHEAD, len(cells) - 1), ALL_BITS)
                    )
                    prefetch_far(data, ahead, 0)
                    prefetch_far(data, ahead, size >> 1)
                    prefetch_far(data, ahead, size)
                    low, high = digest_of(data, at, length, table[3])
                    mark = hash_of((low ^ key, high))
                place = np.uint64(low_product(mark, ODD) >> 32 & len(memo) - 2)
                if memo[place] != mark:
                    if length < 4:
                        low, high = digest_of(data, at, length, table[3])
                    memo[place] = mark
                    memo[place + np.uint64(1)] = code_of(data, at, key, (low ^ key, high), table)
                codes[row] = memo[place + np.uint64(1)]
    return len(all_codes)


@subroutine
def _guess_codes(lookup: Lookup, codes: Integers, beside: Integers, first: int, count: int) -> None:
    """For some lines, put in the scratch space the identity, the key and the likely code."""
    data, cells, parents, table, recent, scratch, (most_bytes, ending) = lookup
    buckets, _, _, seeds, _, _ = table
    unknown = 0
    for row in range(count + AHEAD):
        if row < count:
            ahead = min(first + row + AHEAD, len(codes) - 1)
            prefetch_far(data, load_item(cells, ahead, ALL_BITS) >> 32, 0)
            prefetch_far(data, load_item(cells, ahead, ALL_BITS) >> 32, 47)
            prefetch_far(data, load_item(beside, ahead, ALL_BITS) >> 32, 0)

            at, length = unpack(load_item(cells, first + row, ALL_BITS))
            if ending:
                length = length_to(data, at, length, ending)
            length = min(length, most_bytes)
            parent = load_item(parents, load_item(codes, first + row, ALL_BITS), ALL_BITS)
            key = parent << 32 | length
            low, high = digest_of(data, at, length, seeds)
            slot = 4 * row
            scratch[slot], scratch[slot + 1], scratch[slot + 2] = low ^ key, high, key
            scratch[slot + 3] = hashed = hash_of((low ^ key, high))
            prefetch_far(recent, hashed & RECENT_SLOTS - 1, 0)
        if row >= AHEAD:
            slot = 4 * (row - AHEAD) + 3
            hashed = load_item(scratch, slot, ALL_BITS)
            known = recent[hashed & RECENT_SLOTS - 1]
            # All bits or none. What isn't needed is fetched from place 0, without a branch.
            is_other = -((known ^ hashed) >> 32 & LOW_HALF) >> 63
            prefetch_far(buckets, bucket_of(buckets, hashed & is_other), 0)
            scratch[np.uint64(slot)] = hashed if is_other else known & LOW_HALF
            scratch[np.uint64(4 * LOOKUPS_AT_ONCE + unknown)] = slot
            unknown -= is_other
    for slot in scratch[4 * LOOKUPS_AT_ONCE :][:unknown]:
        hashed = load_item(scratch, slot, ALL_BITS)
        scratch[np.uint64(slot)] = code = guess(buckets, hashed)
        recent[hashed & RECENT_SLOTS - 1] = hashed & ~LOW_HALF | code


def each_lookup(
    use: Callable[[Any, int, int, int], int],
) -> Callable[[Lookup, Integers, Integers, Any], int]:
    """Make a subroutine that finds the entry (`parents[code]`, the line's cell) for each line.

    It calls `use(work, line, code, carried)`, whose result it carries to the next line and in the
    end returns. It also fetches the text of the cells `beside`, which `use` may need.

    The table may be huge, so what a line needs is fetched while earlier lines are worked on.
    """

    @subroutine
    def run(lookup: Lookup, codes: Integers, beside: Integers, work: Any) -> int:
        data, cells, _, table, recent, scratch, _ = lookup
        _, records, width, _, _, _ = table
        carried = 0
        for first in range(0, len(codes), LOOKUPS_AT_ONCE):
            count = min(LOOKUPS_AT_ONCE, len(codes) - first)
            _guess_codes(lookup, codes, beside, first, count)
            for row in range(count):
                ahead = width * scratch[4 * min(row + AHEAD, count - 1) + 3]
                prefetch_far(records, ahead, 0)
                prefetch_far(records, ahead, 8 * width - 8)
                slot = 4 * row
                identity, code = (scratch[slot], scratch[slot + 1]), scratch[slot + 3]
                if not has_identity(records, code * width, identity):
                    at, hashed = cells[first + row] >> 32, hash_of(identity)
                    code = code_of(data, at, scratch[slot + 2], identity, table)
                    recent[hashed & RECENT_SLOTS - 1] = hashed & ~LOW_HALF | code
                carried = use(work, first + row, code, carried)
        return carried

    return run


@inline
def _note_code(codes: Integers, line: int, code: int, carried: int) -> int:
    codes[np.uint64(line)] = code
    return carried


_note_codes = each_lookup(_note_code)


@kernel
def refine(lookup: Lookup, codes: Integers) -> None:
    """Replace each line's code by that of its entry."""
    _note_codes(lookup, codes, lookup[1], codes)
