"""Keep a table's sums over several days, so that a night needn't merge every day of its window.

A span is only a shortcut. Its name holds a hash of its days' files, so a stale one is never read.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import call

import polars as pl

from logmap.series import in_schema
from logmap.state.store import READ_AHEAD, Store
from logmap.threads import map_ahead
from logmap.traffic import plan

SPAN_DAYS = (16, 4)
"""A span starts on a multiple of its length, so it serves until the window's start reaches it."""

Read = Callable[[], pl.DataFrame | None]


class Spans:
    """One table's rows over a run of days, in few parts."""

    def __init__(
        self, store: Store, name_on: Callable[[int], str], table: str, schema: pl.Schema
    ) -> None:
        self._store, self._name_on, self._table, self._schema = store, name_on, table, schema

    def parts(self, days: Sequence[int], window_start: int | None = None) -> list[Read]:
        """What reads each part. `days` are all the stored ones from the first to the last.

        If they are a whole window's, most are kept in one *running* span for the next nights.
        """
        if not days:
            return []
        within = range(days[0], days[-1])  # The last day may yet grow.

        def parts_of(start: int, stop: int) -> list[Read]:
            return list(self._parts([it for it in days if start <= it < stop], within, SPAN_DAYS))

        longest, shortest = SPAN_DAYS
        # The running span starts late enough that the window's start seldom passes it.
        lasting = days[-1] if window_start is None else window_start + -window_start % longest
        stop = days[-1] - days[-1] % shortest
        running = [day for day in days if lasting <= day < stop]
        if len(running) <= shortest or not (name := self._running_name(running, stop)):
            return parts_of(days[0], days[-1] + 1)
        return [
            partial(self._renewed, name, self._resumed(running, stop, parts_of)),
            *parts_of(days[0], running[0]),
            *parts_of(stop, days[-1] + 1),
        ]

    def _resumed(
        self, days: Sequence[int], stop: int, parts_of: Callable[[int, int], list[Read]]
    ) -> list[Read]:
        """The parts of a running span: an earlier night's if it still holds, and the rest."""
        for name in self._running_names():
            reached = _days_of(name).stop
            if reached <= stop and name == self._running_name(days, reached):
                return [partial(self._read, name), *parts_of(reached, stop)]
        return parts_of(days[0], stop)

    def _renewed(self, name: str, parts: Sequence[Read]) -> pl.DataFrame | None:
        """The rows of a running span, which takes the place of any earlier one."""
        rows = self._sum(name, parts)
        with self._store.lock:
            for earlier in set(self._running_names()) - {name}:
                self._store.drop(earlier)
        return rows

    def _running_names(self) -> list[str]:
        names = self._store.names("span.")
        return [it for it in names if it.endswith(READ_AHEAD) and f".{self._table}." in it]

    def _running_name(self, days: Sequence[int], stop: int) -> str | None:
        name = self._name(range(days[0], stop), [day for day in days if day < stop])
        return name and name + READ_AHEAD

    def _name(self, span: range, days: Sequence[int]) -> str | None:
        """The name of the sum of some days, or None if any of them has no file."""
        files = [self._store.file_of(self._name_on(day)) for day in days]
        digest = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
        return f"span.{span.start}.{span.stop}.{self._table}.{digest}" if all(files) else None

    def _parts(self, days: Sequence[int], within: range, lengths: Sequence[int]) -> Iterator[Read]:
        if not lengths:
            yield from (partial(self._read, self._name_on(day)) for day in days)
            return
        length, *shorter = lengths
        for number, run in groupby(days, lambda day: day // length):
            some, span = list(run), range(number * length, (number + 1) * length)
            parts = list(self._parts(some, within, shorter))
            is_whole = span[0] in within and span[-1] in within and len(parts) > 1
            if is_whole and (name := self._name(span, some)):
                yield partial(self._sum, name, parts)
            else:
                yield from parts

    def _sum(self, name: str, parts: Sequence[Read]) -> pl.DataFrame | None:
        if (rows := self._read(name)) is not None:
            return rows
        frames = read_all(parts)
        if sum(map(len, frames)) <= plan.MANY_ROWS:
            return pl.concat(frames)
        rows = plan.merge_rows(frames)
        with self._store.lock:
            self._store.stage(name, rows)
        return rows

    def _read(self, name: str) -> pl.DataFrame | None:
        rows = self._store.read(name)
        return None if rows is None else in_schema(rows, self._schema)


def read_all(parts: Sequence[Read]) -> list[pl.DataFrame]:
    return [rows for rows in map_ahead(call, parts, pl.thread_pool_size()) if rows is not None]


def drop_spans(store: Store, day: int) -> None:
    """Drop the spans that hold a day, which has changed or is to be forgotten."""
    for name in store.names("span."):
        if day in _days_of(name):
            store.drop(name)


def _days_of(name: str) -> range:
    _, start, stop, *_ = name.split(".")
    return range(int(start), int(stop))
