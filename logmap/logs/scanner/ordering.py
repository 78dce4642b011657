"""Put a dictionary's entries in the order of their texts, by a radix sort.

A comparison of two scattered texts misses the caches twice. So each entry carries eight bytes of
its text as a *word*, and fetches the next eight only if other entries share those.
"""

import numpy as np

from logmap.logs.scanner.digests import word_of
from logmap.logs.scanner.hash_table import Entries
from logmap.logs.scanner.jit import inline, kernel, subroutine
from logmap.logs.scanner.machine import Integers, load_item
from logmap.logs.scanner.spans import ALL_BITS, span, unpack

FEW = 24
"""So few are ranked by comparing each with all, which takes no branch."""
BYTE_VALUES = 256

Scratch = tuple[Integers, ...]
"""Room for each code's word and rank, for moving them, for two lists of groups, and for counts."""


def scratch_for(codes: int) -> Scratch:
    return tuple(np.zeros((6, max(codes + 1, BYTE_VALUES)), np.int64))


@inline
def _big_endian(word: int) -> int:
    """The word with its first byte highest, so that words compare as texts do."""
    turned = 0
    for shift in range(0, 64, 8):
        turned |= (word >> shift & 0xFF) << 56 - shift
    return turned


@subroutine
def _fetch_words(
    entries: Entries, groups: Integers, codes: Integers, words: Integers, depth: int
) -> None:
    """Read the word at `depth` for all in these groups. In two short loops, the misses overlap."""
    _, starts, texts = entries
    for group in groups:
        start, count = unpack(group)
        for place in range(start, start + count):
            code = load_item(codes, place, ALL_BITS)
            at = load_item(starts, code, ALL_BITS) + depth
            words[np.uint64(place)] = at << 4 | min(load_item(starts, code + 1, ALL_BITS) - at, 8)
    for group in groups:
        start, count = unpack(group)
        for place in range(start, start + count):
            where = load_item(words, place, ALL_BITS)
            words[np.uint64(place)] = _big_endian(word_of(texts, where >> 4, where & 15, 0))


@subroutine
def _rank_by_word(words: Integers, ranks: Integers) -> None:
    for place in range(len(words)):
        word, rank = words[place], 0
        for other in range(len(words)):
            rank += (words[other] < word) | (words[other] == word) & (other < place)
        ranks[place] = rank


@subroutine
def _rank_by_byte(words: Integers, ranks: Integers, shift: int, counts: Integers) -> None:
    counts[:BYTE_VALUES] = 0
    for word in words:
        counts[np.uint64(word >> shift & 0xFF)] += 1
    before = 0
    for value in range(BYTE_VALUES):
        counts[value], before = before, before + counts[value]
    for place in range(len(words)):
        byte = np.uint64(words[place] >> shift & 0xFF)
        ranks[place] = counts[byte]
        counts[byte] += 1


@subroutine
def _move(values: Integers, ranks: Integers, spare: Integers) -> None:
    for place in range(len(values)):
        spare[np.uint64(ranks[place])] = values[place]
    for place in range(len(values)):
        values[place] = spare[place]


@subroutine
def _sort_by_word(all_codes: Integers, scratch: Scratch, left: int) -> int:
    """Sort the groups that are `left` to wait. Returns how many runs of equal words are tied."""
    all_words, ranks, spare, waiting, tied, counts = scratch
    ties = 0
    while left:
        left -= 1
        start, count = unpack(waiting[left])
        codes, words = all_codes[start : start + count], all_words[start : start + count]
        differing = shift = 0
        for word in words:
            differing |= word ^ words[0]
        if not differing:
            tied[ties] = waiting[left]
            ties += words[0] & 0xFF != 0  # Else the texts have ended.
            continue
        if count <= FEW:
            _rank_by_word(words, ranks)
        else:
            while shift < 56 and differing >> shift + 8:
                shift += 8
            _rank_by_byte(words, ranks, shift, counts)
        _move(codes, ranks, spare)
        _move(words, ranks, spare)
        first = 0
        for place in range(1, count + 1):
            if place == count or (words[place] ^ words[first]) >> shift:
                waiting[left] = span(start + first, start + place)
                left += place - first > 1
                first = place
    return ties


@kernel
def sort_codes(entries: Entries, codes: Integers, scratch: Scratch) -> None:
    """Sort codes by their texts, if those are ASCII. A *group* is a span of codes that are tied."""
    words, _, _, waiting, tied, _ = scratch
    tied[0], ties, depth = span(0, len(codes)), 1, 0
    while ties:
        _fetch_words(entries, tied[:ties], codes, words, depth)
        for place in range(ties):
            waiting[place] = tied[place]
        ties = _sort_by_word(codes, scratch, ties)
        depth += 8
