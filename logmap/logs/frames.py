"""Gather blocks into frames of requests."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from logmap.logs.decode import decode
from logmap.logs.fields import NUMBERS, REQUEST_SCHEMA, Field, fields_of
from logmap.logs.layout import Dialect
from logmap.logs.reader import MAX_LINE_BYTES, MAX_ROWS, Block
from logmap.logs.scanner.dictionary import Dictionary
from logmap.logs.scanner.machine import Integers
from logmap.logs.scanner.program import NO_NUMBER
from logmap.threads import map_ahead

MAX_FRAME_ROWS = 150_000
"""Threads and Polars each hold a few frames, so their size sets the memory that a scan takes."""
MAX_FRAME_BYTES = 64 << 20

MANY_VALUED = ("path", "referrer", "client", "query")
"""The columns that may have millions of distinct values, the likeliest first."""

Extend = Callable[[pl.DataFrame, Dialect], pl.DataFrame]
"""Adds, to the distinct values of one column, any columns that are made from it."""

_PLACES = np.arange(MAX_ROWS, dtype=np.int64)


def is_number(column: str) -> bool:
    """Whether the scanner gives a column as a number. It gives the status as text."""
    return Field.__members__.get(column.upper()) in NUMBERS


class Coder:
    """Gives a code to each distinct combination of some text columns, in logs of one dialect."""

    def __init__(self, columns: Sequence[str], dialect: Dialect) -> None:
        self._columns, self._dialect = columns, dialect
        self._fields = fields_of(columns)
        self._last = next((Field[name.upper()] for name in MANY_VALUED if name in columns), None)
        self._others = np.array([each for each in self._fields if each != self._last], np.int64)
        self._dictionary = Dictionary()

    def __len__(self) -> int:
        return len(self._dictionary)

    @property
    def nbytes(self) -> int:
        return self._dictionary.nbytes

    def codes(self, block: Block) -> Integers:
        """A code for each of the block's lines."""
        codes = np.zeros(block.size, np.int64)
        if len(self._others):
            self._dictionary.combine(block.data, block.cells, self._others, codes)
        if self._last is None:
            return codes
        parents, codes = codes, _PLACES[: block.size].copy()
        cells = block.cells[self._last, : block.size]
        self._dictionary.refine(block.data, cells, codes, parents, MAX_LINE_BYTES)
        return codes

    def values(self, first: int = 0) -> list[pl.Series]:
        """The columns, with a row for each code from `first`."""
        new = slice(first, None)
        raw = {
            field: self._dictionary.recall(0 if field == self._last else field, new)[0]
            for field in self._fields
        }
        return [decode(column, raw, self._dialect) for column in self._columns]


class _Batch:
    """Blocks of one dialect: each number as it is, and each text as its code."""

    def __init__(self, columns: Sequence[str], dialect: Dialect) -> None:
        self.dialect = dialect
        self.rows = 0
        self._parts: dict[str, list[Integers]] = {column: [] for column in columns}
        self._coders = {name: Coder([name], dialect) for name in columns if not is_number(name)}

    @property
    def is_heavy(self) -> bool:
        return sum(coder.nbytes for coder in self._coders.values()) > MAX_FRAME_BYTES

    def add(self, block: Block) -> None:
        self.rows += block.size
        for column, parts in self._parts.items():
            if column in self._coders:
                parts.append(self._coders[column].codes(block))
            else:
                parts.append(block.cells[Field[column.upper()], : block.size].copy())

    def frame(self, extend: Extend | None) -> pl.DataFrame:
        """The requests. This empties the batch, a column at a time."""
        columns: list[pl.Series] = []
        for name in list(self._parts):
            values = pl.Series(name, np.concatenate(self._parts.pop(name)))
            if name in self._coders:
                distinct = pl.DataFrame(self._coders.pop(name).values())
                extended = extend(distinct, self.dialect) if extend else distinct
                columns += (column.gather(values) for column in extended)
            else:
                columns.append(_numbers(name, values))
        return pl.DataFrame(columns)


def _numbers(column: str, values: pl.Series) -> pl.Series:
    if column == "time":
        return _without(values, 0).cast(REQUEST_SCHEMA[column])
    if column == "duration":  # Polars multiplies by the inverse, and gets 0.024999999999999998.
        return pl.Series(column, values.to_numpy() / 1e6).set(values == NO_NUMBER, None)
    return _without(values, NO_NUMBER)


def _without(numbers: pl.Series, absent: int) -> pl.Series:
    is_absent = numbers == absent
    return numbers.set(is_absent, None) if is_absent.any() else numbers


def to_frames(
    blocks: Iterable[Block],
    columns: Sequence[str],
    first_rows: int = 1,
    extend: Extend | None = None,
) -> Iterator[pl.DataFrame]:
    """Frames with the `columns` of the blocks' requests, in order.

    The first frame is small, so that it comes soon. Later ones decode while the next is read, on
    one thread, since each more would keep memory of its own.
    """
    batches = _batches(blocks, columns, first_rows)
    for batch in batches:
        yield batch.frame(extend)
        break
    yield from map_ahead(lambda batch: batch.frame(extend), batches, threads=1)


def _batches(blocks: Iterable[Block], columns: Sequence[str], first_rows: int) -> Iterator[_Batch]:
    batch = None
    rows_before = 0
    for block in blocks:
        if batch and batch.dialect != block.dialect:
            yield batch
            batch = None
        batch = batch or _Batch(columns, block.dialect)
        batch.add(block)
        if batch.rows >= min(first_rows + 3 * rows_before, MAX_FRAME_ROWS) or batch.is_heavy:
            yield batch
            rows_before += batch.rows
            batch = None
    if batch:
        yield batch
