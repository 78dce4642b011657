"""Pick some of a block's lines."""

import numpy as np

from logmap.logs.scanner.digests import word_of
from logmap.logs.scanner.jit import kernel
from logmap.logs.scanner.machine import Bytes, Integers, load, load_item, prefetch_far
from logmap.logs.scanner.spans import ABSENT, ALL_BITS, unpack

AHEAD = 12
STATUS_DIGITS = 3


@kernel
def select_by_length(cells: Integers, least: int, most: int, lines: Integers) -> int:
    """Write the lines whose cell has from `least` to `most` bytes. Returns their number."""
    count = 0
    for line in range(len(cells)):
        lines[np.uint64(count)] = line
        _, length = unpack(cells[line])
        count += (least <= length) & (length <= most)
    return count


@kernel
def select_by_status(
    data: Bytes, statuses: Integers, is_wanted: Bytes, texts: Integers, lines: Integers
) -> int:
    """Likewise those with a text and a wanted status, whose digits index `is_wanted` as hex."""
    count = 0
    for line in range(len(statuses)):
        at, length = unpack(statuses[line])
        digits = load(data, at, 0x0F0F0F)
        status = np.uint64((digits << 8 | digits >> 4 | digits >> 16) & 0xFFF)
        lines[np.uint64(count)] = line
        count += (length == STATUS_DIGITS) & (is_wanted[status] > 0) & (unpack(texts[line])[1] > 0)
    return count


@kernel
def select_unknown(cells: Integers, known: Integers, codes: Integers, lines: Integers) -> int:
    """Likewise those with a text, or whose code has 0 in `known`. Other codes become that entry."""
    count = 0
    for line in range(len(cells)):
        code = load_item(known, codes[line], ALL_BITS) * (unpack(cells[line])[1] == 0)
        codes[line] = code or codes[line]
        lines[np.uint64(count)] = line
        count += code == 0
    return count


@kernel
def empty_where_text_starts(
    data: Bytes, texts: Integers, word: int, size: int, cells: Integers, lines: Integers
) -> None:
    """Empty the cell of each of `lines` whose text starts with the `size` bytes of `word`."""
    for index in range(len(lines)):
        prefetch_far(data, texts[lines[min(index + AHEAD, len(lines) - 1)]] >> 32, 0)
        if word_of(data, texts[lines[index]] >> 32, size, 0) == word:
            cells[lines[index]] = ABSENT
