"""Add each line to the record of its row.

Records start as zeros, and zero stands for no value. So a largest is kept plus one, and a smallest
as its distance from TOP.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from logmap.logs.scanner.digests import digest_of
from logmap.logs.scanner.hash_table import Table, code_of, hash_of
from logmap.logs.scanner.intern import AHEAD, Lookup, each_lookup
from logmap.logs.scanner.jit import inline, kernel, subroutine
from logmap.logs.scanner.machine import Bytes, Integers, load, load_item, prefetch, prefetch_far
from logmap.logs.scanner.spans import ALL_BITS, unpack
from logmap.logs.scanner.traits import ADDRESS_BITS, hash_address, names_other_page

TOP = (1 << 63) - 1
SAMPLE_SIZE = 8
SAMPLE_TOP = 1 << ADDRESS_BITS

SIZE_BITS = 30
MOST_BYTES = (1 << SIZE_BITS) - 1
SECONDS_SHIFT = 20
"""Shifted by this, microseconds become about seconds."""
COARSE_TIME_SHIFT, COARSE_TIME_BITS = 32, 21
"""Such a time counts in steps of 72 minutes."""
OK = int.from_bytes(b"200", "little")

LACKING_AT_ONCE = 128
"""So few lines that their records are still near after they are added to."""
LINK = 1
"""The bit of `seen` that a referrer sets. The next ones are those of user agents."""
EMPTY = 16
"""The bit of `seen` that a 200 without bytes sets."""
MAX_AGENT_BYTES = 1024


class Words(NamedTuple):
    """Where in a record each measure is, or 0 if it has none. The count of lines comes first."""

    bytes: int = 0
    first: int = 0
    last: int = 0
    evidence: int = 0
    """The first of the words below, which come together."""


SMALLEST = 0
"""Of the answers that were a 200: the size, and below it the coarse time. No bytes rank as most."""
LARGEST = 1
LATEST_WHOLE = 2
"""Of the answers that were a 200: the second, and below it the size."""
EARLIEST_WHOLE = 3
"""The same, of those that had bytes."""
LATEST = 4
"""The second, and below it the hash of the address."""
SEEN = 5
"""Bits: see `Agents`."""
SAMPLE = 6
"""The first of the words that hold SAMPLE_SIZE such hashes."""

Lines = tuple[Bytes, Integers, Integers, Integers, Integers]
"""The data, and each line's time, size, status and address."""
Records = tuple[Integers, NDArray[np.int32], int, tuple[int, ...]]
"""The words from the first record's count, the same as 32-bit halves, a width, and the `Words`."""
Agents = tuple[tuple[Integers, ...], Table, Integers, int, Integers, Integers, Integers]
"""What sets the bits of `seen`.

Each line's referrer, path, query and agent; the agents' table; the bits of its first codes; all the
bits together; a queue, after its length, of each `place << 32 | code` whose bits are unknown; a
memo of some agents' hashes, with their bits below; and room for LACKING_AT_ONCE words.
"""
Work = tuple[Lines, Records, Agents]


@inline
def _keep_largest(records: Integers, place: int, value: int) -> None:
    records[np.uint64(place)] = max(load_item(records, place, ALL_BITS), value)


@inline
def _add_to_sample(samples: NDArray[np.int32], at: int, value: int) -> None:
    """Keep the largest and the smallest value of each remainder by four."""
    place = np.uint64(at + 2 * (value & 3))
    samples[place] = max(samples[place], value)
    place += np.uint64(1)
    samples[place] = max(samples[place], SAMPLE_TOP - value)


@inline
def _add(lines: Lines, index: int, all_records: Records, at: int) -> None:
    """Add up the measures of a line, in the record whose count is the word `at`."""
    data, times, sizes, statuses, addresses = lines
    records, halves, _, words = all_records
    total, first, last, evidence = words
    line = np.uint64(index)
    time = times[line]
    records[np.uint64(at)] += 1
    if total:
        records[np.uint64(at + total)] += max(sizes[line], 0)
    if first:
        _keep_largest(records, at + first, TOP - time)
    if last:
        _keep_largest(records, at + last, time + 1)
    if evidence:
        at += evidence
        size = min(sizes[line], MOST_BYTES)
        # All bits or none, since a branch on it would often go wrong.
        whole = (load(data, statuses[line] >> 32, 0xFFFFFF) ^ OK) - 1 >> 63 & ~size >> 63
        then = time >> SECONDS_SHIFT << SIZE_BITS | size
        _keep_largest(records, at + LARGEST, whole & size + 1)
        _keep_largest(records, at + LATEST_WHOLE, whole & then + 1)
        with_bytes = whole & -size >> 63
        _keep_largest(records, at + EARLIEST_WHOLE, with_bytes & TOP - then)
        coarse = time >> COARSE_TIME_SHIFT & (1 << COARSE_TIME_BITS) - 1
        ranked = (size or MOST_BYTES) << COARSE_TIME_BITS | coarse
        _keep_largest(records, at + SMALLEST, whole & TOP - ranked)
        if whole != with_bytes:
            records[np.uint64(at + SEEN)] |= EMPTY
        visitor = hash_address(data, *unpack(addresses[line]))
        _keep_largest(records, at + LATEST, (time >> SECONDS_SHIFT << ADDRESS_BITS | visitor) + 1)
        _add_to_sample(halves, 2 * (at + SAMPLE), visitor)


@kernel
def add_lines(lines: Lines, rows: Integers, records: Records) -> None:
    """Add each line to the record of its row."""
    words, _, width, _ = records
    for line in range(len(rows)):
        prefetch(words, width * load_item(rows, min(line + AHEAD, len(rows) - 1), ALL_BITS), 0)
        _add(lines, line, records, width * rows[line])


@inline
def _add_line(work: Work, line: int, code: int, lacking: int) -> int:
    """Reading a referrer or an agent is costly, so it is done only for rows that lack its bits."""
    lines, records, agents = work
    words, _, width, (_, _, _, evidence) = records
    _add(lines, line, records, code * width)
    if evidence:
        place = code * width + evidence + SEEN
        agents[6][np.uint64(lacking)] = place << 32 | line
        lacking += load_item(words, place, agents[3]) != agents[3]
        if lacking == LACKING_AT_ONCE:
            _set_seen(lines[0], words, agents, lacking)
            return 0
    return lacking


_add_each_line = each_lookup(_add_line)


@kernel
def look_up_and_add(lookup: Lookup, codes: Integers, work: Work) -> None:
    """Add each line to its entry's payload."""
    lines, records, agents = work
    words, _, _, (_, _, _, evidence) = records
    addresses = lines[4] if evidence else lookup[1]
    _set_seen(lines[0], words, agents, _add_each_line(lookup, codes, addresses, work))


@subroutine
def _set_seen(data: Bytes, words: Integers, agents: Agents, count: int) -> None:
    """Set the bits that the first `count` of the lacking lines show."""
    (referrers, paths, queries, texts), table, bits_of_code, all_bits, queue, memo, lacking = agents
    for index in range(-8, count):
        _, ahead = unpack(lacking[np.uint64(max(min(index + 8, count - 1), 0))])
        at, length = unpack(load_item(texts, ahead, ALL_BITS) if count else 0)
        prefetch(data, at, 0)
        prefetch(data, at, length >> 1)
        prefetch(data, at, length)
        if index < 0:
            continue
        row, line = unpack(lacking[index])
        bits = load_item(words, row, ALL_BITS)
        if not bits & LINK:
            bits |= names_other_page(data, referrers[line], paths[line], queries[line])
        at, length = unpack(texts[line])
        if length and all_bits & ~(bits | LINK):
            length = min(length, MAX_AGENT_BYTES)
            low, high = digest_of(data, at, length, table[3])
            hashed = hash_of((low ^ length, high))
            place = np.uint64(hashed >> 32 & len(memo) - 1)
            if memo[place] | all_bits != hashed | all_bits:
                code = code_of(data, at, length, (low ^ length, high), table)
                if code < len(bits_of_code):
                    memo[place] = hashed & ~all_bits | bits_of_code[code]
                else:
                    queue[0] += 1
                    queue[queue[0]] = row << 32 | code
            if memo[place] | all_bits == hashed | all_bits:
                bits |= memo[place] & all_bits
        words[np.uint64(row)] = bits


@kernel
def set_bits(seen: Integers, queue: Integers, bits_of_code: Integers) -> None:
    for waiting in queue:
        row, code = unpack(waiting)
        seen[row] |= bits_of_code[code]


@kernel
def merge_records(all_records: Records, rows: Integers, all_others: Records) -> None:
    """Add each of the other records to the one that `rows` gives for it."""
    records, halves, width, words = all_records
    others, other_halves, _, _ = all_others
    total, first, last, evidence = words
    for index in range(1, len(rows)):
        ahead = width * rows[min(index + AHEAD, len(rows) - 1)]
        prefetch_far(records, ahead, 0)
        prefetch_far(records, ahead, 64)
        at, other = width * rows[index], width * index
        records[at] += others[other]
        if total:
            records[at + total] += others[other + total]
        for word in (first, last):
            # For a measure that the table lacks this is the count, which is already the larger.
            _keep_largest(records, at + word, load_item(others, other + word, ALL_BITS))
        if evidence:
            at, other = at + evidence, other + evidence
            for word in range(SEEN):
                _keep_largest(records, at + word, load_item(others, other + word, ALL_BITS))
            records[at + SEEN] |= others[other + SEEN]
            for half in range(2 * SAMPLE, 2 * SAMPLE + SAMPLE_SIZE):
                place = np.uint64(2 * at + half)
                halves[place] = max(halves[place], other_halves[np.uint64(2 * other + half)])


@subroutine
def _to_columns(records: NDArray[Any], places: Integers, columns: NDArray[Any], start: int) -> None:
    for word in range(len(columns)):
        column = columns[word, start : start + len(places)]
        for row in range(len(column)):
            column[row] = records[np.uint64(places[row] + word)]


@kernel
def transpose(
    all_records: Records,
    rows: Integers,
    columns: tuple[Integers, NDArray[np.int32]],
    places: Integers,
) -> None:
    """Copy the records of `rows` to a column for each word, and for each half of their samples.

    It takes as many at a time as `places` holds, so that each is fetched only once.
    """
    records, halves, width, (_, _, _, evidence) = all_records
    for start in range(0, len(rows), len(places)):
        some = places[: len(rows) - start]
        for row in range(len(some)):
            some[row] = width * rows[start + row]
            prefetch_far(records, some[row], 0)
            prefetch_far(records, some[row], 64)
        _to_columns(records, some, columns[0], start)
        for row in range(len(some)):
            some[row] = 2 * (some[row] + evidence + SAMPLE)
        _to_columns(halves, some, columns[1], start)
