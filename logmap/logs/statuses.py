"""Find the lines of a block that had some statuses."""

from functools import cache

import numpy as np

from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.machine import Bytes, Integers
from logmap.logs.scanner.selection import select_by_status

Statuses = tuple[int, ...] | range

WITH_CONTENT = (200, 206, 304)
"""The answers that show a page to be there."""


def lines_answered(block: Block, statuses: Statuses, having: Field = Field.STATUS) -> Integers:
    """The indexes of the lines that got one of `statuses`, and have text in the field `having`."""
    codes, texts = block.cells[Field.STATUS, : block.size], block.cells[having, : block.size]
    lines = np.empty_like(codes)
    return lines[: select_by_status(block.data, codes, _as_flags(statuses), texts, lines)]


def failed_lines(block: Block) -> Integers:
    return lines_answered(block, range(400, 600))


@cache
def _as_flags(statuses: Statuses) -> Bytes:
    flags = np.zeros(0x1000, np.uint8)
    flags[[int(str(status), 16) for status in statuses]] = 1
    return flags
