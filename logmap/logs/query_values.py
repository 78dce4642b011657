"""Empty the values of query parameters, so that unique or secret ones enter no dictionary."""

from collections.abc import Iterable

import polars as pl

from logmap.logs.cells import lines_with_length
from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.dictionary import as_text_cells
from logmap.logs.scanner.targets import drop_values


class ValueDropper:
    """Empties all values but those of `kept_names`."""

    def __init__(self, kept_names: Iterable[str]) -> None:
        self._names = as_text_cells(pl.Series(list(kept_names), dtype=pl.String))

    def apply(self, block: Block) -> None:
        lines = lines_with_length(block, Field.QUERY, 1)
        drop_values(block.data, block.cells[Field.QUERY], lines, *self._names, block.spare)
