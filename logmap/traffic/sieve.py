"""Drop the lines of a block that fail a test, without decoding each.

The test is cut into parts at its `and`, `or` and `not`. A part that reads only text is evaluated
once for each distinct value, and its verdict is kept under the value's code.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logmap.errors import UsageError
from logmap.files.source import Source
from logmap.logs.cells import lines_with_length
from logmap.logs.fields import Field, fields_of
from logmap.logs.frames import MANY_VALUED, Coder, is_number, to_frames
from logmap.logs.layout import Dialect
from logmap.logs.pieces import Piece
from logmap.logs.reader import Block
from logmap.logs.scanner.dictionary import grown
from logmap.traffic.columns import FILE, file_of, logged_columns, with_derived
from logmap.traffic.wildcards import Wildcards

MAX_CODER_BYTES = 96 << 20
"""Past this a part forgets its verdicts, so that unique values can't fill the memory."""

FAILS, UNKNOWN, PASSES = range(3)
"""In this order, SQL's `and` is the least of two verdicts, and `or` the greatest."""

Verdicts = NDArray[np.int8]
Judge = Callable[[Block, Source | None], Verdicts]
"""Gives a verdict for each line of a block, from the block and its file."""

_URL = {"path", "query"}


def fields_tested(test: pl.Expr) -> tuple[Field, ...]:
    return fields_of(_columns_cut(test))


class Sieve:
    """Applies a test, which must judge each request by itself. One thread at a time may use it."""

    def __init__(self, test: pl.Expr, fields: tuple[Field, ...]) -> None:
        """`fields` are all that were cut."""
        self._fields = fields
        self._file: Source | None = None
        self._judges = [_judge(each) for each in _conditions(test)]

    def turn_to(self, piece: Piece) -> None:
        self._file = piece.source

    def apply(self, block: Block) -> Block:
        """The block, with only the lines that pass."""
        for judge in self._judges:
            if block.size:
                block = _with_only(block, judge(block, self._file) == PASSES, self._fields)
        return block


class UrlTest(NamedTuple):
    """A test of the URL, and what spares most lines from it."""

    test: pl.Expr
    wildcards: Wildcards | None
    """They agree with the test wherever they are sure, unless the query matters."""
    query_matters: pl.Expr | None
    """A test of the query alone."""


class UrlSieve:
    """Applies a `UrlTest`. One thread at a time may use it."""

    def __init__(self, test: UrlTest, fields: tuple[Field, ...]) -> None:
        self._fields, self._tested = fields, fields_tested(test.test)
        self._wildcards, self._judge = test.wildcards, _ByCode(test.test)
        self._query_matters = None if test.query_matters is None else _ByCode(test.query_matters)

    def apply(self, block: Block) -> Block:
        """The block, with only the lines that pass."""
        if not self._wildcards:
            return _with_only(block, self._judge(block, None) == PASSES, self._fields)
        passes, is_unsure = self._wildcards.judge(block)
        if self._query_matters and len(lines := lines_with_length(block, Field.QUERY, 1)):
            is_unsure[lines] |= self._query_matters(block.some(lines, self._tested), None) == PASSES
        if len(lines := np.flatnonzero(is_unsure)):
            passes[lines] = self._judge(block.some(lines, self._tested), None) == PASSES
        return _with_only(block, passes, self._fields)


def _with_only(block: Block, passes: NDArray[np.bool_], fields: tuple[Field, ...]) -> Block:
    return block if passes.all() else block.keep(np.flatnonzero(passes), fields)


def _columns_cut(test: pl.Expr) -> list[str]:
    return logged_columns(test.meta.root_names())


def _conditions(test: pl.Expr) -> list[pl.Expr]:
    """Tests that a line must all pass: one for each set of columns, the cheapest first."""
    alike = defaultdict(list)
    for part in _and_parts(test):
        columns = frozenset(_columns_cut(part))
        alike[columns].append(part)
    ordered = sorted(alike, key=lambda columns: len(columns.intersection(MANY_VALUED)))
    return [reduce(operator.and_, alike[columns]) for columns in ordered]


def _and_parts(test: pl.Expr) -> Iterator[pl.Expr]:
    if parts := _operands(test, operator.and_, pl.all_horizontal):
        for part in parts:
            yield from _and_parts(part)
    else:
        yield test


def _operands(
    test: pl.Expr, join: Callable[[pl.Expr, pl.Expr], pl.Expr], join_all: Callable[..., pl.Expr]
) -> list[pl.Expr]:
    """The tests that this one joins in either of two ways. Empty if it is something else."""
    inputs = test.meta.pop()
    for parts in (inputs[::-1], inputs) if inputs else ():
        is_pair = len(parts) == 2 and test.meta.eq(join(*parts))
        if is_pair or test.meta.eq(join_all(parts)):
            return parts
    return []


def _judge(test: pl.Expr) -> Judge:
    columns = set(_columns_cut(test))
    if len(columns) > 1 and columns != _URL:
        if parts := _operands(test, operator.and_, pl.all_horizontal):
            return _joined(np.minimum, parts)
        if parts := _operands(test, operator.or_, pl.any_horizontal):
            return _joined(np.maximum, parts)
        if test.meta.eq(~(inner := test.meta.pop()[0])):
            opposite = _judge(inner)
            return lambda block, file: PASSES - opposite(block, file)
    if columns and not any(map(is_number, columns)):
        return _ByCode(test)
    return lambda block, file: _by_line(test, block, file)


def _joined(join: np.ufunc, parts: list[pl.Expr]) -> Judge:
    judges = [_judge(part) for part in parts]
    return lambda block, file: reduce(join, (judge(block, file) for judge in judges))


def _by_line(test: pl.Expr, block: Block, file: Source | None) -> Verdicts:
    if columns := _columns_cut(test):
        [rows] = to_frames([block], columns)
    else:
        rows = pl.DataFrame(height=block.size)
    return _verdicts(test, rows, block.dialect, file)


class _ByCode:
    """A `Judge` that evaluates its test only for values that are new to it."""

    def __init__(self, test: pl.Expr) -> None:
        self._test, self._columns = test, _columns_cut(test)
        self._reads_file = FILE in test.meta.root_names()
        self._file: Source | None = None
        self._known: dict[Dialect, tuple[Coder, Verdicts, int]] = {}

    def __call__(self, block: Block, file: Source | None) -> Verdicts:
        if self._reads_file and file != self._file:
            self._known, self._file = {}, file
        dialect = block.dialect
        known = self._known.pop(dialect, None)
        coder, verdicts, count = known or (Coder(self._columns, dialect), np.zeros(0, np.int8), 0)
        codes = coder.codes(block)
        if count < len(coder):
            verdicts, new = grown(verdicts, len(coder)), pl.DataFrame(coder.values(count))
            verdicts[count : len(coder)] = _verdicts(self._test, new, dialect, file)
        if coder.nbytes < MAX_CODER_BYTES:
            self._known[dialect] = coder, verdicts, len(coder)
        return verdicts.take(codes)


def _verdicts(test: pl.Expr, rows: pl.DataFrame, dialect: Dialect, file: Source | None) -> Verdicts:
    names = set(test.meta.root_names())
    rows = with_derived(rows, names, dialect.ignores_case)
    if "status" in names:
        rows = rows.cast({"status": pl.Int64})
    if file and FILE in names:
        rows = rows.with_columns(file_of(file))
    try:
        verdicts = rows.select((test.cast(pl.Int8) * PASSES).fill_null(UNKNOWN)).to_series()
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise UsageError(f"Can't test the requests: {cause}.") from None
    return np.broadcast_to(verdicts.to_numpy(), len(rows))
