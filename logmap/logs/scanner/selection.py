"""Pick some of a block's lines."""

import numpy as np

from logmap.logs.scanner.digests import word_of
from logmap.logs.scanner.jit import kernel
from logmap.logs.scanner.machine import Bytes, Integers, load_item, prefetch_far
from logmap.logs.scanner.spans import ABSENT, ALL_BITS, unpack

AHEAD = 12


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
def empty_where_text_starts(
    data: Bytes, texts: Integers, word: int, size: int, cells: Integers, lines: Integers
) -> None:
    """Empty the cell of each of `lines` whose text starts with the `size` bytes of `word`."""
    for index in range(len(lines)):
        prefetch_far(data, texts[lines[min(index + AHEAD, len(lines) - 1)]] >> 32, 0)
        if word_of(data, texts[lines[index]] >> 32, size, 0) == word:
            cells[lines[index]] = ABSENT


@kernel
def keep_lines(cells: Integers, fields: Integers, lines: Integers) -> None:
    """Move these lines, which are in order, to the start of each of the rows `fields`."""
    for field in fields:
        column = cells[field]
        for index in range(len(lines)):
            column[index] = load_item(column, lines[index], ALL_BITS)
