"""The tally: tables of counts from some pieces, which merges with the tally of any others."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from logmap.config.settings import ReadSettings
from logmap.errors import InputError
from logmap.files.streams import OnRead
from logmap.logs.account import Account
from logmap.logs.fields import Field
from logmap.logs.layout import Dialect
from logmap.logs.pieces import Piece, fetched
from logmap.logs.query_values import ValueDropper
from logmap.logs.reader import Block, Reader
from logmap.traffic.counter import Counters
from logmap.traffic.plan import Plan, Table, keys_first, merge_rows
from logmap.traffic.sieve import Sieve, UrlSieve
from logmap.traffic.spill import MAX_ROWS_AT_LAST, Spill, is_too_large, partitions, spill
from logmap.traffic.tenants import Groups

MAX_TALLY_BYTES = 8 << 30
"""About 80 million distinct URLs."""
MAX_DICTIONARY_BYTES = 256 << 20
"""Past this a worker turns its codes into rows and starts afresh."""
MAX_SPILLING_DICTIONARY_BYTES = max(640 // max(pl.thread_pool_size(), 2), 16) << 20
"""The same, where the plan has a folder to spill to. The threads share an allowance."""
BYTES_A_ROW = 56
"""What a row's measures and its place in the hash table take, besides its text."""
ALL_NEW = 0.9
"""With so many rows for each line a dictionary saves nothing, and a small one is quicker."""
SHARE_IF_ALL_NEW = 0.25
"""The share of its allowance at which a worker then starts afresh."""
SPILLED_AT_ONCE = 1_000_000
"""How many rows of a finished table are cut into partitions at a time, since that copies them."""

_flushing = threading.Lock()
"""Rows take more memory than codes, so threads take turns to make them."""
_merging = threading.Lock()
"""While a table merges, its tally has none of its rows."""


@dataclass
class Tally:
    parts: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    """Each table's rows. Those with equal keys are merged only when the table is asked for."""
    accounts: dict[Piece, Account] = field(default_factory=dict)
    spills: dict[str, list[Spill]] = field(default_factory=lambda: defaultdict(list))
    """The rest of each table's rows, if the plan had a folder to spill to."""
    _merged: dict[str, pl.DataFrame] = field(default_factory=dict)

    def add(self, name: str, rows: pl.DataFrame, key: str | None, folder: Path | None) -> None:
        """Add rows to a table. Given a key and a folder, a large table moves to disk."""
        parts = self.parts[name]
        parts.append(keys_first(rows))
        if key and folder and is_too_large(parts):
            self.spills[name].append(spill(parts, key, folder))
            parts.clear()

    def spill_if_large(self, name: str, key: str, folder: Path) -> None:
        """Move a finished table to disk, if it is too large to rank whole or is partly there."""
        parts = self.parts.get(name)
        if parts and (self.spills.get(name) or sum(map(len, parts)) > MAX_ROWS_AT_LAST):
            rows = pl.concat(self.parts.pop(name))
            self.spills[name] += (
                spill([it], key, folder) for it in rows.iter_slices(SPILLED_AT_ONCE)
            )

    def partitions(self, name: str) -> Iterator[pl.DataFrame]:
        """A table in bounded memory, unmerged. All rows of one `spill_by` value are in a frame."""
        return partitions(self.parts[name], self.spills[name])

    def table(self, name: str) -> pl.DataFrame | None:
        """A whole table, merged, or None if it has no rows."""
        with _merging:
            if not (self.parts[name] or self.spills[name]):
                return None
            if not self._is_merged(name):
                self._merged[name] = merge_rows(self._given_up(name))
                self.parts[name] = [self._merged[name]]
            return self._merged[name]

    def _is_merged(self, name: str) -> bool:
        parts = self.parts[name]
        return not self.spills[name] and len(parts) == 1 and parts[0] is self._merged.get(name)

    def _given_up(self, name: str) -> Iterator[pl.DataFrame]:
        """A table's partitions, which are then forgotten, so that merging can free them."""
        yield from self.partitions(name)
        self.forget(name)

    def compact(self, name: str) -> int:
        """Merge a table's parts, if it has several. Returns its size in bytes."""
        if len(self.parts[name]) > 1:
            self.table(name)
        return int(sum(part.estimated_size() for part in self.parts[name]))

    def forget(self, name: str) -> None:
        for tables in (self.parts, self.spills, self._merged):
            tables.pop(name, None)


def merge(tallies: Iterable[Tally]) -> Tally:
    merged = Tally()
    for other in tallies:
        merged.accounts |= other.accounts
        for name, parts in other.parts.items():
            merged.parts[name] += parts
        for name, spills in other.spills.items():
            merged.spills[name] += spills
    return merged


class Tallier:
    """Counts a plan's tables in the blocks that one thread reads."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._tally, self._groups = plan, Tally(), Groups()
        self._values = None if plan.query_values is None else ValueDropper(plan.query_values)
        self._sieve = None if plan.where is None else Sieve(plan.where, plan.fields)
        self._url_sieve = plan.urls and UrlSieve(plan.urls, plan.fields)
        self._counters: dict[Dialect, Counters] = {}

    def turn_to(self, piece: Piece) -> Account:
        """Begin a piece. Returns the account in which its lines are to be entered."""
        self._groups.turn_to(piece)
        if self._sieve:
            self._sieve.turn_to(piece)
        return self._tally.accounts.setdefault(piece, Account())

    def add(self, block: Block) -> None:
        plan, dialect = self._plan, block.dialect
        if self._sieve and not (block := self._sieve.apply(block)).size:
            return
        if self._values and Field.QUERY in plan.fields:
            self._values.apply(block)
        if self._url_sieve and not (block := self._url_sieve.apply(block)).size:
            return
        if dialect not in self._counters:
            self._counters[dialect] = Counters(plan.tables, dialect, self._groups)
        self._counters[dialect].add(block)
        fullness = self._fullness(counters := self._counters[dialect])
        are_all_new = plan.spill_folder and max(counters.rows) > ALL_NEW * counters.lines
        if fullness > (SHARE_IF_ALL_NEW if are_all_new else 1):
            with _flushing if fullness > 1 else nullcontext():
                self._flush(self._counters.pop(dialect).drain(), plan.spill_folder)
            held = (each for each in plan.tables if not (plan.spill_folder and each.spill_by))
            _check_size(sum(self._tally.compact(table.name) for table in held))

    def _fullness(self, counters: Counters) -> float:
        """The share of its allowance that a worker's codes take."""
        if not self._plan.spill_folder:
            return counters.nbytes / MAX_DICTIONARY_BYTES
        return (counters.nbytes + BYTES_A_ROW * sum(counters.rows)) / MAX_SPILLING_DICTIONARY_BYTES

    def read(
        self, pieces: Iterable[Piece], read: ReadSettings, on_read: OnRead | None
    ) -> "Tallier":
        reader = Reader()
        for piece, ready in fetched(pieces):
            account = self.turn_to(piece)
            with ready.mapped(reader):
                for block in ready.blocks(reader, self._plan.fields, account, read, on_read):
                    self.add(block)
        # What is on disk already needs no merging, and two threads' codes take much memory.
        while any(self._tally.spills.values()) and self._counters:
            with _flushing:
                self._flush(self._counters.popitem()[1].drain(), self._plan.spill_folder)
        return self

    def absorb(self, other: "Tallier") -> "Tallier":
        """Take over another thread's counts. After this, it can only absorb more or finish."""
        for dialect in self._counters.keys() & other._counters.keys():
            self._counters[dialect].absorb(other._counters[dialect])
        self._tally = merge([self._tally, other.finish()])
        return self

    def finish(self) -> Tally:
        while self._counters:
            self._flush(self._counters.popitem()[1].drain(pl.thread_pool_size()))
        for table in self._plan.tables:
            if table.spill_by and self._plan.spill_folder:
                self._tally.spill_if_large(table.name, table.spill_by, self._plan.spill_folder)
        return self._tally

    def _flush(
        self, drained: Iterable[tuple[Table, pl.DataFrame]], spill_folder: Path | None = None
    ) -> None:
        for table, rows in drained:
            self._tally.add(table.name, rows, table.spill_by, spill_folder)


def tally(
    pieces: Iterable[Piece], plan: Plan, read: ReadSettings, on_read: OnRead | None = None
) -> Tally:
    """Read some pieces on this thread, and count the plan's tables."""
    return Tallier(plan).read(pieces, read, on_read).finish()


def _check_size(size: int) -> None:
    if size > MAX_TALLY_BYTES:
        message = f"The distinct URLs in the logs take over {MAX_TALLY_BYTES >> 30} GiB."
        raise InputError(message, "Read a shorter period, with --since.")
