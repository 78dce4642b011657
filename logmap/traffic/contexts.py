"""Give a code to each line's few-valued columns, and classify each distinct combination once."""

import numpy as np
import polars as pl

from logmap.logs.decode import decode
from logmap.logs.fields import Field, fields_of
from logmap.logs.layout import Dialect
from logmap.logs.reader import MAX_ROWS, Block
from logmap.logs.scanner.dictionary import Dictionary
from logmap.traffic.plan import Table
from logmap.traffic.tenants import TENANT_COLUMNS, Groups

GROWTH, PENDING_LINES = 1.25, 1 << 15
"""Classifying has a fixed cost. So it waits for this many times more contexts, and for this many
lines to have had the new ones."""
_MANY_VALUED = Field.QUERY, Field.AGENT


class Contexts:
    """A line's *context* is its values of a table's context columns and buckets, and its tenant."""

    def __init__(self, table: Table, dialect: Dialect, groups: Groups) -> None:
        self._table = table
        self._dialect = dialect
        self._groups = groups
        self._columns = list(dict.fromkeys((*table.context, *TENANT_COLUMNS)))
        # Each field adds entries for all the combinations before it, so few values go first.
        fields = sorted(fields_of(self._columns), key=lambda field: field in _MANY_VALUED)
        self._fields = np.array(fields, np.int64)
        self._group_place = len(table.buckets)
        self._dictionary = Dictionary()
        self._pending_lines = 0
        self.codes = np.zeros(MAX_ROWS, np.int64)
        """For each line of the latest block."""
        self.keys = pl.DataFrame()
        """A row for each code that has been classified."""

    def __len__(self) -> int:
        return len(self._dictionary)

    @property
    def nbytes(self) -> int:
        return self._dictionary.nbytes

    def add(self, block: Block) -> None:
        codes = self.codes[: block.size]
        self._dictionary.combine(block.data, block.cells, self._fields, codes)
        for place, bucket in enumerate(self._table.buckets):
            self._dictionary.combine_numbers(bucket.of(block), place, codes)
        if group := self._groups.current:  # A missing number is recalled as 0, and costs nothing.
            self._dictionary.combine_numbers(np.full_like(codes, group), self._group_place, codes)
        self._pending_lines += int(np.count_nonzero(codes >= len(self.keys)))
        if len(self) >= len(self.keys) * GROWTH and self._pending_lines >= PENDING_LINES:
            self.classify()

    def classify(self) -> None:
        """Add the keys of the contexts that are new since the last call."""
        known, self._pending_lines = len(self.keys), 0
        if known == len(self):
            return
        new = slice(known, None)

        def numbers(name: str, place: int) -> pl.Series:
            return pl.Series(name, self._dictionary.recall_numbers(place, new)[0])

        fields = fields_of(self._columns)
        raw = {field: self._dictionary.recall(field, new)[0] for field in fields}
        requests = pl.DataFrame([decode(column, raw, self._dialect) for column in self._columns])
        contexts = requests[self._table.context]
        keys = self._table.classify(contexts.with_columns(ignores_case=self._dialect.ignores_case))
        keys = keys.with_columns(
            self._groups.tenants(numbers("group", self._group_place), requests),
            *(numbers(bucket.name, place) for place, bucket in enumerate(self._table.buckets)),
        )
        self.keys = pl.concat([self.keys, keys], rechunk=True) if known else keys
