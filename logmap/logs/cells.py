"""Read a block's lines as NumPy arrays, for code that needn't know how cells are encoded."""

import numpy as np

from logmap.logs.fields import Field
from logmap.logs.reader import MAX_LINE_BYTES, Block
from logmap.logs.scanner.machine import Integers
from logmap.logs.scanner.selection import empty_where_text_starts, select_by_length

SHORT_AGENT_BYTES = 40


def numbers(block: Block, field: Field) -> Integers:
    """Each line's time, size or duration. A size or duration that was not logged is negative."""
    return block.cells[field, : block.size]


def lines_with_length(
    block: Block, field: Field, least: int, most: int = MAX_LINE_BYTES
) -> Integers:
    """The indexes of the lines whose text field has from `least` to `most` bytes."""
    lines = np.empty(block.size, np.int64)
    return lines[: select_by_length(block.cells[field, : block.size], least, most, lines)]


def drop_paths_of_agent(block: Block, name: bytes) -> None:
    """Empty the path of each line whose user agent is `name`, of up to 8 bytes, and a version."""
    lines = lines_with_length(block, Field.AGENT, len(name), SHORT_AGENT_BYTES)
    agents, paths = block.cells[Field.AGENT], block.cells[Field.PATH]
    word = int.from_bytes(name, "little")
    empty_where_text_starts(block.data, agents, word, len(name), paths, lines)
