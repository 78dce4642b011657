"""Add up a table's measures by row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from logmap.logs.fields import Field, fields_of
from logmap.logs.layout import Dialect
from logmap.logs.reader import Block
from logmap.logs.scanner import adding
from logmap.logs.scanner.adding import SAMPLE_SIZE, TOP, Words
from logmap.logs.scanner.dictionary import Codes, Dictionary, grown
from logmap.logs.scanner.intern import Lookup
from logmap.logs.scanner.machine import Integers
from logmap.traffic.measures import EVIDENCE, LEAST, SAMPLE_COLUMNS, SEEN, SUMS, columns_read
from logmap.traffic.seen import Sightings

TRANSPOSED_AT_ONCE = 128
_MEASURED = Field.TIME, Field.BYTES, Field.STATUS, Field.CLIENT


class Totals:
    """A record of measures for each row.

    Rows are the entries of `dictionary`, and their records its payloads. A table with no subject
    has a row for each context instead.
    """

    def __init__(self, measures: Sequence[str], dialect: Dialect) -> None:
        plain = [name for name in measures if name not in EVIDENCE]
        words = {name: word for word, name in enumerate(plain, 1)}
        has_evidence = len(plain) < len(measures)
        self._names = ("requests", *plain, *EVIDENCE * has_evidence)
        self._words = Words(**words, evidence=(len(plain) + 1) * has_evidence)
        self.dictionary = Dictionary(len(self._names) + SAMPLE_SIZE // 2 * has_evidence)
        self._width = self.dictionary.width
        self._by_context = np.zeros(0, np.int64)
        self._read = fields_of(["time", *columns_read(measures)])
        self._sightings = Sightings(dialect)

    @property
    def nbytes(self) -> int:
        return self._sightings.nbytes

    def add_by_context(self, block: Block, lines: Integers | slice, contexts: Integers) -> None:
        self._by_context = grown(self._by_context, (int(contexts.max()) + 1) * self._width)
        adding.add_lines(self._lines(block, lines), contexts, self._records(self._by_context))

    def add(self, block: Block, lines: Integers | slice, lookup: Lookup, codes: Integers) -> None:
        """Add these lines of a block to the entries that `lookup` finds in the dictionary."""
        sightings = self._sightings
        agents = sightings.agents(block, lines) if self._words.evidence else sightings.no_agents
        work = self._lines(block, lines), self._records(self.dictionary.payloads), agents
        adding.look_up_and_add(lookup, codes, work)
        if sightings.is_due:
            self._set_seen()

    def absorb(self, other: "Totals", rows: Integers) -> None:
        """Add another's records, given the code in this dictionary for each code in that one."""
        other._set_seen()
        own, others = (self._records(each.dictionary.payloads) for each in (self, other))
        adding.merge_records(own, rows, others)

    def of_contexts(self) -> tuple[Integers, list[pl.Series]]:
        """The contexts that have requests, and their measures."""
        contexts = np.flatnonzero(self._by_context[:: self._width])
        return contexts, self._measures(self._by_context, contexts)

    def of_entries(self, codes: Codes) -> list[pl.Series]:
        """The measures of some of the dictionary's entries."""
        self._set_seen()
        return self._measures(self.dictionary.payloads, self.dictionary.spelled_out(codes))

    def _measures(self, records: Integers, rows: Integers) -> list[pl.Series]:
        words = np.empty((len(self._names), len(rows)), np.int64)
        halves = np.empty((SAMPLE_SIZE if self._words.evidence else 0, len(rows)), np.int32)
        places = np.zeros(TRANSPOSED_AT_ONCE, np.int64)
        adding.transpose(self._records(records), rows, (words, halves), places)
        return [*map(_as_measure, self._names, words), *map(pl.Series, SAMPLE_COLUMNS, halves)]

    def _records(self, words: Integers) -> adding.Records:
        return words, words.view(np.int32), self._width, self._words

    def _lines(self, block: Block, lines: Integers | slice) -> adding.Lines:
        # Gathering a field that no measure reads would cost a cache miss for each line.
        time, size, status, client = (
            block.cells[field, lines if field in self._read else slice(0)] for field in _MEASURED
        )
        return block.data, time, size, status, client

    def _set_seen(self) -> None:
        self._sightings.drain(self.dictionary.payloads)


def _as_measure(name: str, words: Integers) -> pl.Series:
    if name in (*SUMS, SEEN):
        return pl.Series(name, words.astype(np.uint8) if name == SEEN else words)
    is_absent = words == 0
    words = np.subtract(TOP, words, words) if name in LEAST else np.subtract(words, 1, words)
    values = pl.Series(name, words)
    return values.set(pl.Series(is_absent), None) if is_absent.any() else values
