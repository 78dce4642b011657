"""What a panel's function sees: the counted tables, digests of them, and facts about the logs."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

import polars as pl

from logmap.config.times import UTC_NAME
from logmap.report.panel import MAX_ROWS, Row, Rows
from logmap.report.ranking import THREADS, Order, Ranking
from logmap.threads import map_ahead
from logmap.traffic.plan import Table
from logmap.traffic.tally import Tally

if TYPE_CHECKING:
    from logmap.report.crawlers.forbidden import BotRules
    from logmap.report.geoip import Atlas

T = TypeVar("T")


class Counts(Protocol):
    """The tables of the profile's plan, by name."""

    def table(self, name: str) -> pl.DataFrame | None:
        """The merged table. It is empty or None if it has no rows."""

    def partitions(self, name: str) -> Iterator[pl.DataFrame]:
        """The table in bounded memory, unmerged. A `spill_by` value is in only one frame."""


@dataclass(frozen=True, kw_only=True)
class ReportFacts:
    """What the report needs to know besides the counts."""

    files: Sequence[Row] = ()
    """For each log: its `path`, `format`, `lines` and `bad_lines`."""
    own_hosts: Sequence[str] = ()
    """The hosts that the site is known to have, the surest first."""
    guess_hosts: Callable[[], Sequence[str]] = tuple
    """Finds the site's likely hosts. It is called only if none is known or logged."""
    listed: pl.DataFrame | None = None
    """The sitemap to audit, from `listed_urls`."""
    keep_query: Sequence[str] = ()
    masks_clients: bool = True
    has_sizes: bool = True
    """Whether the logs' formats have the size of an answer."""
    max_rows: int | None = MAX_ROWS
    """How many rows to keep of a table that may outgrow the memory, or None for all."""
    zone: str = UTC_NAME
    is_filtered: bool = False
    unsliceable: frozenset[str] = frozenset()
    """The names of a state's tables that hold all the requests, though the report is of some."""
    is_stored: bool = False
    """Whether the counts are a state's, which lacks the tables that hold addresses or queries."""
    checked_crawlers: Sequence[str] = ()
    """Those whose impostors the count has told apart."""
    robots: "BotRules | None" = None
    atlas: "Atlas | None" = None
    live_pages: pl.DataFrame | None = None
    """For redirects: each `path` that is served, with its `hits` and whether it `is_public`."""


@dataclass(frozen=True, eq=False)
class Need:
    """A log field that a panel can't do without."""

    wording: str
    tables: Sequence[Table]
    sign: pl.Expr | None = None
    """True for a row of those tables that shows the field was logged. By default any row does."""


@dataclass(frozen=True, eq=False)
class Top:
    """A digest that keeps the first rows of what `of` gives for each partition of a table.

    No name may come from two partitions. A `Top` can stand for a panel's function.
    """

    table: Table
    of: Callable[["Partition"], pl.DataFrame]
    order: Order

    def __call__(self, view: "View") -> Rows:
        return view.top(self)


@dataclass(frozen=True, eq=False)
class Gathered:
    """A digest that keeps all that `of` gives for each partition of a table."""

    table: Table
    of: Callable[["Partition"], pl.DataFrame]
    spill_by: str | None = None
    """The key that cuts it into new partitions on disk, if it may outgrow the memory."""


Digest = Top | Gathered
"""A smaller table, made from a large one. All digests of a table are made in one pass over it."""


def top(table: Table, order: Order) -> Callable[[Callable[["Partition"], pl.DataFrame]], Top]:
    """Turn a function of one partition of `table` into a `Top`."""
    return lambda of: Top(table, of, order)


class _Sharing:
    def __init__(self) -> None:
        self._results: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    def shared(self, work: Callable[[Self], T]) -> T:
        """Return `work(self)`, which runs only once however many panels or threads ask for it."""
        with self._locks.setdefault(work, threading.Lock()):
            if work not in self._results:
                self._results[work] = work(self)
        result: T = self._results[work]
        return result


class Partition(_Sharing):
    """Some of a table's rows, on their way into its digests."""

    def __init__(self, rows: pl.DataFrame, view: "View") -> None:
        super().__init__()
        self.rows = rows
        self.view = view


class View(_Sharing):
    """The counts and the facts of one report."""

    def __init__(
        self,
        counts: Counts,
        facts: ReportFacts,
        digests: Iterable[Digest],
        spill_folder: Path | None,
        earlier: "View | None" = None,
    ) -> None:
        super().__init__()
        self.earlier = earlier
        """In a comparison, the days before these."""
        self.facts = facts
        self._counts = counts
        self._spill_folder = spill_folder
        self._unmade = list(dict.fromkeys(digests))
        self._tops = {
            each: Ranking(each.order, facts.max_rows)
            for each in self._unmade
            if isinstance(each, Top)
        }
        self._gathered = {each: Tally() for each in self._unmade if isinstance(each, Gathered)}
        self._needs: dict[Need, bool] = {}

    def table(self, table: Table) -> pl.DataFrame:
        """Return a small table whole. If it has no rows, it may have no columns either."""
        rows = self._counts.table(table.name)
        return pl.DataFrame() if rows is None else rows

    def partitions(self, table: Table | Gathered) -> Iterator[pl.DataFrame]:
        """Yield a table or a digest in bounded memory, unmerged."""
        if isinstance(table, Table):
            return (rows for rows in self._counts.partitions(table.name) if len(rows))
        self._make_digests(table.table)
        return self._gathered[table].partitions(table.table.name)

    def top(self, digest: Top) -> Rows:
        self._make_digests(digest.table)
        return self._tops[digest].rows()

    def can_slice(self, table: Table) -> bool:
        """Whether a table has just the requests that the report is about."""
        return table.name not in self.facts.unsliceable

    def has(self, need: Need) -> bool:
        """Whether the logs have a field."""
        if need not in self._needs:
            frames = (rows for table in need.tables for rows in self.partitions(table))
            self._needs[need] = any(
                need.sign is None or rows.select(need.sign.any()).item() for rows in frames
            )
        return self._needs[need]

    def _make_digests(self, table: Table) -> None:
        digests = [each for each in self._unmade if each.table is table]
        self._unmade = [each for each in self._unmade if each.table is not table]
        partitions = (Partition(rows, self) for rows in self.partitions(table)) if digests else ()
        tasks = (partial(digest.of, partition) for partition in partitions for digest in digests)
        made = map_ahead(call, tasks, THREADS, ahead=len(digests))
        for some, digest in zip(made, cycle(digests)):
            if isinstance(digest, Top):
                self._tops[digest].add(some)
            else:
                self._gathered[digest].add(table.name, some, digest.spill_by, self._spill_folder)
