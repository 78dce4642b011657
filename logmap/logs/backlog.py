"""Gather a few lines from each of many blocks into one, since a block has a fixed cost to count."""

from collections.abc import Iterable

import numpy as np

from logmap.logs.fields import NUMBERS, Field
from logmap.logs.layout import Dialect
from logmap.logs.reader import MAX_ROWS, Block
from logmap.logs.scanner.copying import copy_cells, move_texts
from logmap.logs.scanner.dictionary import grown
from logmap.logs.scanner.machine import Integers

ENOUGH_BYTES = 2 << 20


class Backlog:
    """Copies of some fields of lines, each line with a code. One thread at a time may use it."""

    def __init__(self, fields: Iterable[Field], dialect: Dialect) -> None:
        self._fields = np.array(sorted(set(fields)), np.int64)
        self._texts = np.setdiff1d(self._fields, np.array([*NUMBERS], np.int64))
        self._dialect = dialect
        self._cells = np.zeros((len(Field), MAX_ROWS), np.int64)
        self._codes = np.zeros(MAX_ROWS, np.int64)
        self._data = np.zeros(0, np.uint8)
        self._size = self._used = 0

    def has_room_for(self, count: int) -> bool:
        return self._size + count <= MAX_ROWS and self._used < ENOUGH_BYTES

    def add(self, block: Block, lines: Integers, codes: Integers) -> None:
        """Copy some lines. `codes` has one for each line of the block."""
        line, stop = self._size, self._size + len(lines)
        copy_cells(block.cells, lines, self._fields, self._cells, line)
        self._codes[line:stop], self._size = codes.take(lines), stop
        while line < stop:
            line, self._used = move_texts(
                block.data, self._cells, self._texts, (line, stop), self._data, self._used
            )
            if line < stop:
                self._data = grown(self._data, len(self._data) + ENOUGH_BYTES, self._used)

    def take(self) -> tuple[Block, Integers]:
        """The lines and their codes, which the next `add` overwrites."""
        size, self._size, self._used = self._size, 0, 0
        return Block(self._dialect, self._data, self._cells, size), self._codes[:size]
