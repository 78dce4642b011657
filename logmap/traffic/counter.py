"""Count requests by dictionary codes, and decode only what is distinct."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import itemgetter

import numpy as np
import polars as pl

from logmap.logs.backlog import Backlog
from logmap.logs.decode import decode
from logmap.logs.fields import Field
from logmap.logs.layout import Dialect
from logmap.logs.reader import MAX_ROWS, Block
from logmap.logs.scanner.dictionary import ALL_ENTRIES, Codes, Dictionary, as_cells, grown
from logmap.logs.scanner.endings import WHOLE
from logmap.logs.scanner.machine import Bytes, Integers
from logmap.logs.scanner.selection import select_unknown
from logmap.series import sparing_nulls
from logmap.threads import map_ahead
from logmap.traffic.contexts import Contexts
from logmap.traffic.plan import (
    MANY_ROWS,
    Bucket,
    Part,
    Pick,
    Subject,
    Table,
    name_of,
    varying_columns,
)
from logmap.traffic.tenants import TENANT, Groups
from logmap.traffic.totals import Totals

SORTED_EARLY = 1_000_000
"""Polars sorts more rows several times faster if they come in sorted runs."""

_PLACES = np.arange(MAX_ROWS, dtype=np.int64)


class Counters:
    """Counts all of a plan's tables for logs of one dialect, and does what they share once."""

    def __init__(self, tables: Sequence[Table], dialect: Dialect, groups: Groups) -> None:
        contexts: dict[object, Contexts] = {}
        self._counters: dict[Table, tuple[Counter, list[Table]]] = {}
        for table in tables:
            counted = replace(table, name="", reduce=None, spill_by=None)
            if counted not in self._counters:
                kind = table.context, table.classify, table.buckets
                counter = Counter(counted, dialect, groups, contexts.get(kind))
                self._counters[counted], contexts[kind] = (counter, []), counter.contexts
            self._counters[counted][1].append(table)
        self.lines = 0
        self._waiting: dict[tuple[Pick, Contexts], tuple[Backlog, list[Counter]]] = {}
        """For each `among` of the tables: the lines that it has picked, and their counters."""
        for table, (counter, _) in self._counters.items():
            if pick := table.among:
                fields = (field for it in tables if it.among == pick for field in it.line_fields)
                key = pick, counter.contexts
                self._waiting.setdefault(key, (Backlog(fields, dialect), []))[1].append(counter)

    @property
    def nbytes(self) -> int:
        return sum(counter.nbytes for counter, _ in self._counters.values())

    @property
    def rows(self) -> list[int]:
        """How many rows each counter has."""
        return [len(counter) for counter, _ in self._counters.values()]

    def add(self, block: Block) -> None:
        self.lines += block.size
        for counter, _ in self._counters.values():
            counter.add(block)
        for (pick, contexts), (backlog, counters) in self._waiting.items():
            if len(lines := pick(block)):
                if not backlog.has_room_for(len(lines)):
                    _count_backlog(backlog, counters)
                backlog.add(block, lines, contexts.codes)

    def absorb(self, other: "Counters") -> None:
        """Take over another thread's large tables. They merge faster as codes than as rows."""
        self._settle()
        other._settle()
        pairs = [
            (self._counters[table][0], other._counters.pop(table)[0])
            for table, (counter, _) in list(other._counters.items())
            if table.subjects and min(len(counter), len(self._counters[table][0])) > MANY_ROWS
        ]
        # Each is let go as soon as it is absorbed.
        list(
            map_ahead(
                lambda _: Counter.absorb(*pairs.pop()), range(len(pairs)), pl.thread_pool_size()
            )
        )

    def drain(self, threads: int = 1) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Each table's rows. Several may have the same keys."""

        def reduced(counted: Table) -> list[tuple[Table, pl.DataFrame]]:
            counter, tables = self._counters.pop(counted)
            rows = counter.frame()
            del counter  # Its dictionaries are large.
            return [(table, table.reduce(rows) if table.reduce else rows) for table in tables]

        self._settle()
        largest_first = sorted(self._counters, key=lambda table: -len(self._counters[table][0]))
        if threads == 1:
            return chain.from_iterable(map(reduced, largest_first))
        return chain.from_iterable(map_ahead(reduced, largest_first, threads, len(largest_first)))

    def _settle(self) -> None:
        """Count the lines that wait, and classify the contexts, which threads will then share."""
        while self._waiting:
            _count_backlog(*self._waiting.popitem()[1])
        for counter, _ in self._counters.values():
            counter.contexts.classify()


def _count_backlog(backlog: Backlog, counters: Sequence["Counter"]) -> None:
    block, contexts = backlog.take()
    for counter in counters if block.size else ():
        counter.count(block, contexts)


class Counter:
    """A line's context has a code. That with its first subject gets another, and so on.

    Contexts with equal keys share a code, so that 200 and 304, or a thousand browsers, don't
    multiply the rows. That only saves work: rows with equal keys merge in the end anyway.
    """

    def __init__(
        self, table: Table, dialect: Dialect, groups: Groups, shared: Contexts | None = None
    ) -> None:
        """`shared` are the contexts of another counter, which is given each block first."""
        self._table = table
        self._owns_contexts = shared is None
        self.contexts = Contexts(table, dialect, groups) if shared is None else shared
        self._dialect = dialect
        self._shared_code = np.zeros(0, np.int64)
        self._classified = self._share_after = 0
        self._code_if_empty = np.zeros(0, np.int64)
        self._sift = table.sift() if table.sift else None
        self._totals = Totals(table.measures, dialect)
        dictionaries = [*(Dictionary() for _ in table.subjects[1:]), self._totals.dictionary]
        self._subjects = list(zip(table.subjects, dictionaries, strict=False))
        self._absorbed_keys: list[pl.DataFrame] = []

    @property
    def nbytes(self) -> int:
        contexts = self.contexts.nbytes if self._owns_contexts else 0
        return (
            contexts
            + self._totals.nbytes
            + sum(dictionary.nbytes for _, dictionary in self._subjects)
        )

    def __len__(self) -> int:
        return len(self._subjects[-1][1] if self._subjects else self.contexts)

    def add(self, block: Block) -> None:
        if self._table.prepare:
            self._table.prepare(block)
        if self._owns_contexts:
            self.contexts.add(block)
        if not self._table.among:
            self.count(block, self.contexts.codes[: block.size])

    def count(self, block: Block, all_contexts: Integers) -> None:
        """Count those lines of a block that the table picks, given the context of each."""
        if self._subjects:
            self._share_codes()
        lines = self._lines(block, all_contexts)
        contexts = all_contexts[lines]
        if not len(contexts):
            return
        if not self._subjects:
            self._totals.add_by_context(block, lines, contexts)
            return
        *leading, (last, dictionary) = self._subjects
        parents, most_bytes = self._shared_code, self._table.most_bytes
        codes = contexts.copy() if leading else contexts  # Only refining overwrites them.
        for place, (subject, each) in enumerate(leading):
            refine = each.refine if place else partial(self._refine_sparse, each)
            refine(*_cells(subject, block, lines), codes, parents, most_bytes, _ending(subject))
            parents, codes = codes, _PLACES[: len(codes)].copy()
        lookup = dictionary.lookup(*_cells(last, block, lines), parents, most_bytes, _ending(last))
        self._totals.add(block, lines, lookup, codes)

    def _lines(self, block: Block, contexts: Integers) -> Integers | slice:
        if self._sift:
            return self._sift(block, contexts, self._shared_code[: self._classified])
        return self._table.lines(block) if self._table.lines else slice(block.size)

    def _refine_sparse(
        self,
        first: Dictionary,
        data: Bytes,
        cells: Integers,
        codes: Integers,
        parents: Integers,
        *limits: int,
    ) -> None:
        """Do as `refine`, but look up an empty cell, as most queries are, once for each context."""
        self._code_if_empty = grown(self._code_if_empty, len(parents))
        rest = np.empty_like(codes)
        rest = rest[: select_unknown(cells, self._code_if_empty, codes, rest)]
        contexts, cells = codes.take(rest), cells.take(rest)
        is_empty = cells.astype(np.uint32) == 0
        first.refine(data, cells, found := contexts.copy(), parents, *limits)
        self._code_if_empty[contexts[is_empty]] = found[is_empty]
        codes[rest] = found

    def absorb(self, other: "Counter") -> None:
        """Add the counts of another counter of this table. Neither may be given more blocks."""
        self._absorbed_keys.append(theirs := other._keys())
        codes = _earliest_alike(self._keys())[-len(theirs) :]
        for (_, own), (_, others) in zip(self._subjects, other._subjects, strict=True):
            codes = own.absorb(others, codes)
        self._totals.absorb(other._totals, codes)

    def frame(self) -> pl.DataFrame:
        if not self._subjects:
            contexts, measures = self._totals.of_contexts()
            return pl.DataFrame([*self._keys()[contexts], *measures])
        dictionary = self._totals.dictionary
        is_sorted = self._table.will_be_sorted and len(dictionary) > SORTED_EARLY
        codes = dictionary.in_runs() if is_sorted else ALL_ENTRIES
        both = self._keys_of_entries, self._totals.of_entries
        keys, measures = map_ahead(lambda of: of(codes), both, 2)
        return pl.DataFrame([*keys, *measures])

    def _keys_of_entries(self, entries: Codes) -> list[pl.Series]:
        *leading, last = self._subjects
        values, codes = self._recall(*last, entries)
        subjects = [values]
        for subject, dictionary in reversed(leading):
            values, parents = self._recall(subject, dictionary, ALL_ENTRIES)
            subjects.insert(0, values.gather(codes - 1))
            codes = parents[codes - 1]
        return [*sparing_nulls(self._keys(), itemgetter(codes)), *subjects]

    def _recall(
        self, subject: Subject, dictionary: Dictionary, codes: Codes
    ) -> tuple[pl.Series, Integers]:
        name = name_of(subject)
        if isinstance(subject, Bucket):
            numbers, parents = dictionary.recall_numbers(None, codes)
            return pl.Series(name, numbers), parents
        raw, parents = dictionary.recall(codes=codes)
        return decode(name, {Field[name.upper()]: raw}, self._dialect), parents

    def _keys(self) -> pl.DataFrame:
        keys, table = self.contexts.keys, self._table
        if table.keys is not None:
            keys = keys.select(*table.keys, TENANT, *(bucket.name for bucket in table.buckets))
        return pl.concat([keys, *self._absorbed_keys], rechunk=True)

    def _share_codes(self) -> None:
        """Give contexts with equal keys one code. One that is not classified yet keeps its own."""
        if len(self.contexts.keys) > self._share_after:
            codes = self._shared_code = _earliest_alike(self._keys())
            # Where a query names each page, sharing costs much and saves little.
            is_futile = np.count_nonzero(codes == np.arange(len(codes))) > MANY_ROWS
            self._classified, self._share_after = len(codes), len(codes) * (4 if is_futile else 1)
            self._code_if_empty[:] = 0
        if len(self._shared_code) < len(self.contexts):
            own_codes = np.arange(len(self._shared_code), 2 * len(self.contexts), dtype=np.int64)
            self._shared_code = np.concatenate([self._shared_code, own_codes])


def _earliest_alike(keys: pl.DataFrame) -> Integers:
    """For each row, the place of the first one that is equal to it."""
    earliest = pl.col("index").min().over(varying_columns(keys)).cast(pl.Int64)
    return keys.with_row_index().select(earliest).to_series().to_numpy()


def _cells(subject: Subject, block: Block, lines: Integers | slice) -> tuple[Bytes, Integers]:
    if isinstance(subject, Bucket):
        return as_cells(subject.of(block)[lines])
    cells = block.cells[Field[name_of(subject).upper()], lines]
    return block.data, cells


def _ending(subject: Subject) -> int:
    return subject.ending if isinstance(subject, Part) else WHOLE
