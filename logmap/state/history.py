"""Tallies by day, and which days a window holds."""

import time
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from datetime import date, timedelta
from functools import partial
from itertools import pairwise

import polars as pl

from logmap.config.times import Period
from logmap.series import in_schema
from logmap.state.spans import Spans, drop_spans, read_all
from logmap.state.store import Store
from logmap.traffic.measures import MEASURES
from logmap.traffic.plan import MICROSECONDS_A_DAY, Plan, keys_of, merge_rows
from logmap.traffic.tally import Tally
from logmap.traffic.tenants import TENANT

NO_TIME = 0
"""The day of requests whose log has no times. It is in every window."""
FEW_REQUESTS = 10
LONG_GAP_DAYS, VERY_LONG_GAP_DAYS = 30, 365
FEW_COINCIDENCES = 3

_LARGEST = MEASURES | {"requests": pl.max("requests"), "bytes": pl.max("bytes")}
_EPOCH = date(1970, 1, 1)

Combine = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]
"""Makes one table of a day's stored rows and its new ones."""


def newest_day(requests: Mapping[int, int], today: int) -> int:
    """The last day with requests, but for those that a wrong clock put after a long gap."""
    days = sorted(requests.keys() - _future(requests, today))
    newest = days[-1] if days else NO_TIME
    total, later = sum(requests[day] for day in days), 0
    for earlier, day in reversed(list(pairwise(days))):
        later += requests[day]
        gap = day - earlier if earlier != NO_TIME else 0
        is_stray = later < FEW_REQUESTS and later * (2 if gap > VERY_LONG_GAP_DAYS else 100) < total
        if gap > LONG_GAP_DAYS and is_stray:
            newest = earlier
    return newest


def _future(days: Collection[int], today: int) -> set[int]:
    """The days after tomorrow. Empty if every day is, since then this machine's clock is wrong."""
    future = {day for day in days if day > today + 1}
    return future if set(days) - future - {NO_TIME} else set()


def _today() -> int:
    return int(time.time()) // 86_400


class History:
    """The tables of a plan, in a store, one for each day."""

    def __init__(self, store: Store, plan: Plan) -> None:
        """`plan` is not by day, but the tallies that it is given are."""
        self._store, self._plan = store, plan
        self._requests = store.facts.requests_by_day

    @property
    def requests(self) -> dict[int, int]:
        """The number of requests on each stored day."""
        return {_day(label): count for label, count in self._requests.items()}

    @property
    def newest(self) -> int:
        return newest_day(self.requests, _today())

    def add(self, tally: Tally) -> None:
        """Add requests that no earlier tally had."""
        self._update(tally, lambda stored, rows: merge_rows([stored, rows]))

    def catch_up(self, tally: Tally) -> None:
        """Take in a count of all the logs on disk. Of two counts of one row, the larger stays."""
        self._update(tally, _larger_counts)

    def recount(self, tally: Tally, catches_up: bool = False) -> int:
        """Replace each day whose requests are all in `tally`. Returns how many others there are.

        With `catches_up`, those others catch up with it. Else they stay as they are.
        """
        stored, main = self.requests, by_day(tally, self._plan.main.name)
        whole = {day for day, rows in main.items() if rows["requests"].sum() >= stored.get(day, 0)}
        self.forget(whole)
        self._update(tally, _larger_counts, None if catches_up else whole)
        return len(stored.keys() - whole)

    def _update(self, tally: Tally, combine: Combine, days: Container[int] | None = None) -> None:
        for table in self._plan.tables:
            for day, rows in by_day(tally, table.name).items():
                if days is not None and day not in days:
                    continue
                if (stored := self._read(day, table.name, rows.schema)) is not None:
                    rows = combine(stored, rows)
                self._store.stage(_name(day, table.name), rows)
                drop_spans(self._store, day)
                if table is self._plan.main:
                    self._requests[_label(day)] = int(rows["requests"].sum())

    def _read(self, day: int, name: str, schema: pl.Schema) -> pl.DataFrame | None:
        rows = self._store.read(_name(day, name))
        return None if rows is None else in_schema(rows, schema)

    def seems_to_have(self, tally: Tally) -> bool:
        """Whether, on some day, most rows that overlap the stored ones begin or end just as one."""
        name = self._plan.main.name
        for day, rows in by_day(tally, name).items():
            if day == NO_TIME or (stored := self._read(day, name, rows.schema)) is None:
                continue
            if (rows := rows.filter(pl.col("first") <= stored["last"].max())).is_empty():
                continue
            keys, numbered = _keys_but_tenant(rows), rows.with_row_index()
            same = pl.concat(
                numbered.join(stored, on=[*keys, time], how="semi", nulls_equal=True)
                for time in ("first", "last")
            ).unique("index")
            if len(same) * 2 > len(rows) and same["first"].n_unique() >= FEW_COINCIDENCES:
                return True
        return False

    def forget(self, days: Iterable[int]) -> None:
        for day in days:
            self._requests.pop(_label(day), None)
            drop_spans(self._store, day)
            for key in self._store.names(f"day.{_label(day)}."):
                self._store.drop(key)

    def expired(self, window: int) -> list[int]:
        oldest = self.newest - window
        return [day for day in self.requests if day < oldest and day != NO_TIME]

    def days(self, window: int, period: Period | None) -> list[int]:
        """The stored days in the window, of which any part is in the period."""
        days = sorted(
            self.requests.keys() - self.expired(window) - _future(self.requests, _today())
        )
        if period is None:
            return days
        first, last = period.start // MICROSECONDS_A_DAY, (period.stop - 1) // MICROSECONDS_A_DAY
        return [day for day in days if first <= day <= last and day != NO_TIME]

    def table(
        self, name: str, days: Iterable[int], window: int | None = None
    ) -> pl.DataFrame | None:
        """A table, merged over some days, or None if it has no rows on them.

        `window` is given if they are all the days of one that later runs will ask for too.
        """
        schema = self._plan.empty_tables[name].schema
        spans = Spans(self._store, partial(_name, table=name), name, schema)
        parts = read_all(spans.parts(list(days), self.newest - window if window else None))
        return merge_rows(parts) if parts else None


def by_day(tally: Tally, name: str) -> dict[int, pl.DataFrame]:
    """A table's rows for each day, without the day."""
    table = tally.table(name)
    if table is None:
        return {}
    if len(days := table["day"].unique()) == 1:  # As on most nights. It spares a copy.
        return {int(days[0]): table.drop("day")}
    parts = table.partition_by("day", include_key=False, as_dict=True)
    return {int(day): rows for (day,), rows in parts.items()}


def _keys_but_tenant(rows: pl.DataFrame) -> list[str]:
    """The keys that stay when logs are renamed or merged, which changes their group."""
    return [key for key in keys_of(rows) if key != TENANT]


def _larger_counts(stored: pl.DataFrame, fresh: pl.DataFrame) -> pl.DataFrame:
    """Merge two counts of a day that may overlap, keeping the larger of each row.

    A tenant that only one count has may be another under a new name. So where it has a row, the
    count with more requests for those keys is taken whole.
    """
    keys, side = _keys_but_tenant(fresh), pl.col("side")
    shared = list(set(stored[TENANT].unique()) & set(fresh[TENANT].unique()))
    is_plain = pl.col(TENANT).is_in(shared).all().over(keys)
    fresh_wins = (pl.col("requests") * side).sum().over(keys) >= 0
    both = pl.concat([stored.with_columns(side=-1), fresh.with_columns(side=1)])
    return merge_rows([both.filter(is_plain | (fresh_wins == (side > 0))).drop("side")], _LARGEST)


def _name(day: int, table: str) -> str:
    return f"day.{_label(day)}.{table}"


def _label(day: int) -> str:
    return (_EPOCH + timedelta(days=day)).isoformat()


def _day(label: str) -> int:
    return (date.fromisoformat(label) - _EPOCH).days
