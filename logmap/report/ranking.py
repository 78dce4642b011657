"""Find the first rows of a table that arrives in partitions."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from logmap.report.panel import BOT_SHARE, MAX_ROWS, Rows
from logmap.threads import map_ahead
from logmap.traffic.agents import BOTS, Kind

THREADS = 3
"""Polars uses all cores for most steps. These threads fill the gaps, and each takes memory."""
TOTALS = pl.sum("requests", "bytes"), pl.max("last")
_requests, _kind = pl.col("requests"), pl.col("kind")
FROM_BOTS = (
    pl.when((_kind != Kind.UNKNOWN.value).any())
    .then((_requests * _kind.is_in(BOTS)).sum() / _requests.sum())
    .round(6)
    .alias(BOT_SHARE.key)
)
"""The bots' share of a group's requests, or null if none of them has a user agent."""
_TIMES = r"^(first|last.*|start|end)$"


class Order(NamedTuple):
    """How rows are ranked. Ties go by name, so that the order of the logs never matters."""

    name: str | tuple[str, ...]
    by: tuple[str, ...] = ("requests",)
    smallest_first: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,) if isinstance(self.name, str) else self.name


class Ranking:
    """The first `limit` of all the rows that were added, and how many there were."""

    def __init__(self, order: Order, limit: int | None) -> None:
        """With no `limit`, every row is kept."""
        self._order, self._limit = order, limit
        self._best: list[pl.DataFrame] = []
        self._total = 0
        self._may_win = pl.lit(True)
        """A test that a new row must pass to be among the first."""

    def add(self, rows: pl.DataFrame) -> None:
        """Rank more rows. None may have the name of a row that was added before."""
        self._total += len(rows)
        self._best.append(rows.filter(self._may_win))
        if self._limit and sum(map(len, self._best)) > 2 * self._limit:
            # Otherwise the few texts that are kept would keep all the others in memory.
            self._best = [self._contenders().with_columns(pl.col(pl.String) + "")]

    def _contenders(self) -> pl.DataFrame:
        """The first rows and few others, found without sorting. Later rows must rival them."""
        rows, (_, by, smallest_first), limit = pl.concat(self._best), self._order, self._limit
        if not limit or smallest_first or len(rows) <= limit:
            return rows
        measure, name, least = pl.col(by[0]), self._order.names[0], rows[by[0]].top_k(limit).min()
        self._may_win = measure >= least
        if len(by) == 1:
            tied = rows[name].filter(rows[by[0]] == least)
            last_name = tied.bottom_k(limit - int((rows[by[0]] > least).sum())).max()
            self._may_win &= (measure > least) | (pl.col(name) <= last_name)
        return rows.filter(self._may_win)

    def _ordered(self) -> pl.DataFrame:
        (_, by, smallest_first), names = self._order, self._order.names
        descending = [not smallest_first] * len(by) + [False] * len(names)
        rows = self._contenders().sort(*by, *names, descending=descending, nulls_last=True)
        return rows.slice(0, self._limit)

    def rows(self, share_of: int | None = None) -> Rows:
        """Return the first rows. Given a number of requests, each has its `share` of them."""
        if not self._best:
            return Rows([], 0)
        best = self._ordered()
        if share_of is not None:
            best = best.with_columns(share=(_requests / share_of).round(6))
        best = _with_times_as_text(best)
        return Rows(best.head(MAX_ROWS).to_dicts(), self._total, kept=best)


def ranked(rows: pl.DataFrame, order: Order) -> Ranking:
    """Rank one frame, and keep all of it."""
    ranking = Ranking(order, None)
    ranking.add(rows)
    return ranking


def busiest(
    partitions: Iterable[pl.DataFrame], name: str, *aggregates: pl.Expr, limit: int | None = None
) -> Ranking:
    """Rank the values of the column `name` by their requests, leaving out null."""

    def sums(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.drop_nulls(name).lazy().group_by(name).agg(aggregates or TOTALS).collect()

    ranking = Ranking(Order(name), limit)
    for some in map_ahead(sums, partitions, THREADS):
        ranking.add(some)
    return ranking


def all_rows(rows: pl.DataFrame) -> Rows:
    """Return every row, in the order given."""
    return Rows(_with_times_as_text(rows).to_dicts(), len(rows))


def _with_times_as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """Spell times in ISO 8601. Time 0, which no log gave, becomes null."""
    times = pl.col(_TIMES).replace(0, None).cast(pl.Datetime("us"))
    return rows.with_columns(times.dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
