"""What to count: the tables of a tally, and how their rows merge."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from logmap.logs.fields import REQUEST_SCHEMA, Field, fields_of
from logmap.logs.reader import Block
from logmap.logs.scanner.machine import Integers
from logmap.series import may_repeat, take_apart
from logmap.traffic.measures import MEASURES, columns_read, measure_types
from logmap.traffic.sieve import UrlTest, fields_tested
from logmap.traffic.tenants import TENANT, TENANT_COLUMNS

MICROSECONDS_A_DAY = 86_400_000_000
MANY_ROWS = 20_000
"""From here on, it pays to look for a quicker way to merge."""


class Bucket(NamedTuple):
    """A key that is worked out from a line's numbers."""

    name: str
    of: Callable[[Block], Integers]


class Part(NamedTuple):
    """A column, of which only a part of each value matters."""

    name: str
    ending: int
    """One of `scanner/endings.py`."""


Subject = str | Bucket | Part
Pick = Callable[[Block], Integers]
"""Gives the places of some lines."""
Sift = Callable[[Block, Integers, Integers], Integers]
"""Picks the lines to count. It is also given each line's context, and for each of the contexts that
are classified, the earliest with the same keys."""


def _days(block: Block) -> Integers:
    return block.cells[Field.TIME, : block.size] // MICROSECONDS_A_DAY


DAY = Bucket("day", _days)
"""Since 1970, in UTC. A request with no time has day 0."""


@dataclass(frozen=True)
class Table:
    """Requests counted by columns of many values, by their kind, and by their tenant."""

    name: str
    subject: str | tuple[Subject, ...]
    context: tuple[str, ...]
    classify: Callable[[pl.DataFrame], pl.DataFrame]
    """From distinct combinations of the context columns and `ignores_case`, to the other keys."""
    prepare: Callable[[Block], None] | None = None
    """Changes a block's cells of the subject before they are counted."""
    reduce: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    """Turns the subject into coarser keys, and may drop rows."""
    buckets: tuple[Bucket, ...] = ()
    keys: tuple[str, ...] | None = None
    """Which of the columns from `classify` it keeps; by default all. Tables may share the rest."""
    measures: tuple[str, ...] = ("first", "last")
    """What is counted besides `requests`: names from `measures.py`."""
    lines: Pick | None = None
    """The places of the lines to count; by default all."""
    among: Pick | None = None
    """Picks a small share of the lines, which wait to be counted together. `lines` then picks
    among those. It may have no `prepare`."""
    sift: Callable[[], Sift] | None = None
    """Makes what a counter asks in place of `lines`, and may remember earlier blocks."""
    also_reads: tuple[str, ...] = ()
    """The columns that its buckets and `lines` look at."""
    most_bytes: int = 8192
    """A longer subject is cut short. No sitemap may list it, and such would fill the memory."""
    spill_by: str | None = None
    """The key that cuts it into partitions on disk, if it may outgrow the memory."""
    will_be_sorted: bool = False
    """Whether its user sorts by the subject. A large table then comes in sorted runs."""
    is_lazy: bool = False
    """Whether few runs need it. Then it waits until it is asked for, if the logs can be reread."""

    @property
    def subjects(self) -> tuple[Subject, ...]:
        return (self.subject,) if isinstance(self.subject, str) else self.subject

    @property
    def columns(self) -> list[str]:
        return [*self._line_columns, *self.context, *TENANT_COLUMNS]

    @property
    def line_fields(self) -> tuple[Field, ...]:
        """What it reads of a line whose context is known."""
        return fields_of(["time", *self._line_columns])

    @property
    def _line_columns(self) -> list[str]:
        texts = (each for each in self.subjects if not isinstance(each, Bucket))
        return [*map(name_of, texts), *self.also_reads, *columns_read(self.measures)]

    def by_day(self) -> "Table":
        return replace(self, buckets=(*self.buckets, DAY))


class Served(NamedTuple):
    """Where to see what each tenant was served, which tells a site from a made-up host."""

    table: str
    """One with a `path`."""
    test: pl.Expr


class Finding(NamedTuple):
    """Something that a plan's rows depend on, and that is no setting."""

    value: object
    cause: str
    """What it means that the value has changed, as a sentence without its stop."""


@dataclass(frozen=True)
class Plan:
    tables: tuple[Table, ...]
    """The first counts every request once."""
    query_values: tuple[str, ...] | None
    """The parameters whose values the tables may see. None stands for all."""
    served: Served
    recipe: Mapping[str, object] = field(default_factory=dict)
    """What the tables' rows depend on, as JSON values. A state recounts its logs if one changes."""
    findings: Mapping[str, Finding] = field(default_factory=dict)
    """The rest of the recipe. When one changes, rows only gain detail."""
    spill_folder: Path | None = None
    """Where tables with a `spill_by` go when they are large. It must outlive the tally."""
    where: pl.Expr | None = None
    """A test of the request columns. Lines that fail it are counted in no table."""
    urls: UrlTest | None = None
    """Another such test, which sees only the values of `query_values`."""

    @property
    def main(self) -> Table:
        """The table that counts every request once."""
        return self.tables[0]

    def table(self, name: str) -> Table:
        return next(table for table in self.tables if table.name == name)

    def by_day(self) -> "Plan":
        return replace(self, tables=tuple(table.by_day() for table in self.tables))

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        columns = (column for table in self.tables for column in table.columns)
        tests = self.where, self.urls and self.urls.test
        tested = (field for test in tests if test is not None for field in fields_tested(test))
        return tuple(sorted({*fields_of(["time", "path", *columns]), *tested}))

    @cached_property
    def empty_tables(self) -> dict[str, pl.DataFrame]:
        """Each table with its columns, and no rows."""
        classified = cache(_classified_nothing)
        return {
            table.name: _empty(table, classified(table.context, table.classify))
            for table in self.tables
        }


def _classified_nothing(
    context: tuple[str, ...], classify: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    types = {column: REQUEST_SCHEMA.get(column, pl.String) for column in context}
    return classify(pl.DataFrame(schema={**types, "ignores_case": pl.Boolean}))


def _empty(table: Table, keys: pl.DataFrame) -> pl.DataFrame:
    types = {
        **(keys if table.keys is None else keys[table.keys]).schema,
        TENANT: pl.Categorical(),
        **{
            name_of(each): pl.Int64() if isinstance(each, Bucket) else pl.String()
            for each in (*table.buckets, *table.subjects)
        },
        **measure_types(table.measures),
    }
    rows = pl.DataFrame(schema=types)
    return keys_first(table.reduce(rows) if table.reduce else rows)


def name_of(subject: Subject) -> str:
    return subject if isinstance(subject, str) else subject.name


def keys_of(rows: pl.DataFrame) -> list[str]:
    return [name for name in rows.columns if name not in MEASURES]


def keys_first(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with their columns in the order that merging gives."""
    return rows.select(*keys_of(rows), *(name for name in MEASURES if name in rows.columns))


def merge_rows(
    parts: Iterable[pl.DataFrame], how: Mapping[str, pl.Expr] = MEASURES
) -> pl.DataFrame:
    """One row for each combination of keys, with its measures merged."""
    parts = list(parts)
    rows, is_one_part = pl.concat(parts), len(parts) == 1
    del parts
    keys = keys_of(rows)
    measures = [measure for name, measure in how.items() if name in rows.columns]
    varying = varying_columns(rows[keys])
    fixed = [key for key in keys if key not in varying]

    def merged(rows: pl.DataFrame) -> pl.DataFrame:
        values = (pl.lit(rows[key].head(1)).first() for key in fixed)
        groups = rows.lazy().group_by(varying).agg(measures).with_columns(values)
        return groups.select(*keys, pl.exclude(keys)).collect()

    if not is_one_part or len(rows) < MANY_ROWS:
        return merged(rows)
    # One counter's rows seldom repeat.
    rows = rows[merged(rows.clear()).columns]
    if not (repeats := may_repeat(rows[varying])).any():
        return rows
    alone, repeated = take_apart(rows, ~repeats)
    return pl.concat([alone, merged(repeated)])


def varying_columns(keys: pl.DataFrame) -> list[str]:
    """The last column, and the others that have several values. Each key slows a grouping."""
    *others, last = keys
    return [each.name for each in others if not each.eq_missing(each.head(1)).all()] + [last.name]
