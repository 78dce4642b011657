"""Search, rewrite and filter long columns, on all cores and with few copies."""

from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import polars as pl

from logmap.threads import map_ahead

FIXED_AT_ONCE = 50_000
FEW_ROWS = 20_000
"""For fewer, Polars' streaming engine takes longer to start than it saves."""

Regex = str | tuple[str, ...]
"""A regex, or its alternatives. A literal or an ending is found several times faster alone."""


def collected(query: pl.LazyFrame, rows: int) -> pl.DataFrame:
    """The result of a query over so many rows, by the engine that suits them."""
    return query.collect(engine="in-memory" if rows < FEW_ROWS else "auto")


def computed(rows: pl.DataFrame, expression: pl.Expr) -> pl.Series:
    """An expression's values. A lazy frame uses all cores, and leaves constant columns unspread."""
    return collected(rows.lazy().select(expression), len(rows)).to_series()


def with_computed(
    rows: pl.DataFrame, *columns: pl.Expr, **named: pl.Expr | bool | str
) -> pl.DataFrame:
    """As `with_columns`, which would copy all of a frame that is in several chunks."""
    return collected(rows.lazy().with_columns(*columns, **named), len(rows))


def with_series(rows: pl.DataFrame, **columns: pl.Series) -> pl.DataFrame:
    """As `with_computed`, for values that are at hand."""
    others = rows[[name for name in rows.columns if name not in columns]]
    return others.hstack([values.alias(name) for name, values in columns.items()])


def rows_where(rows: pl.DataFrame, test: pl.Series | pl.Expr) -> pl.DataFrame:
    """As `filter`, but constant columns, and long runs of rows that stay, aren't copied."""
    if isinstance(test, pl.Expr):
        return collected(rows.lazy().filter(test), len(rows))
    return collected(with_series(rows, mask=test).lazy().filter("mask").drop("mask"), len(rows))


def sparing_nulls(rows: pl.DataFrame, pick: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """The rows that `pick` takes or sorts, without the cost of copying columns of nulls."""
    nulls = {each.name: each for each in rows if 0 < each.null_count() == len(rows)}
    picked = pick(rows[[name for name in rows.columns if name not in nulls]])
    return picked.hstack([each.clear(len(picked)) for each in nulls.values()])[rows.columns]


def mask_of(places: pl.Series, length: int) -> pl.Series:
    """True at these indexes."""
    return pl.repeat(False, length, eager=True).scatter(places, True)


def either(regexes: Iterable[str]) -> str:
    """A regex for any of these. Each keeps its own flags."""
    return "|".join(f"(?:{regex})" for regex in regexes)


def matching(values: pl.Series, regex: Regex) -> pl.Series:
    """Whether each value matches `regex`."""
    parts = (regex,) if isinstance(regex, str) else regex
    return computed(values.to_frame(), pl.any_horizontal(map(pl.first().str.contains, parts)))


def places_of(values: pl.Series, regex: Regex) -> pl.Series:
    """The indexes of the values that match `regex`."""
    return matching(values, regex).arg_true()


def fix_matching(
    values: pl.Series, regex: Regex, fix: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a costly fix only to the values that match, which are usually few."""
    if values.null_count() == len(values):
        return values
    return fix_at(values, places_of(values, regex), fix)


def fix_at(
    values: pl.Series, places: pl.Series, fix: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a costly fix only to the values at these indexes."""
    if places.is_empty():
        return values
    some = values.gather(places)
    if len(some) <= FIXED_AT_ONCE:
        return values.clone().scatter(places, fix(some))
    parts = (some.slice(start, FIXED_AT_ONCE) for start in range(0, len(some), FIXED_AT_ONCE))
    fixed = pl.concat(map_ahead(fix, parts, pl.thread_pool_size()))
    return values.clone().scatter(places, fixed)


def from_arrow(array: Any) -> pl.Series:
    """A pyarrow array as a series. Given its own class, Polars would import the slow compute."""
    return pl.Series(SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__))


def may_repeat(keys: pl.Series | pl.DataFrame) -> pl.Series:
    """True for every key that occurs twice, and hardly any other. Most need no grouping at all."""
    hashes = keys.hash() if isinstance(keys, pl.Series) else keys.hash_rows()
    ordered = hashes.sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).implode())


def merge_repeats(
    rows: pl.DataFrame,
    keys: Sequence[str],
    merge: Callable[[pl.DataFrame], pl.DataFrame],
    alone: pl.Series | None = None,
) -> pl.DataFrame:
    """One row for each combination of `keys`. `merge` groups the few rows that may repeat.

    `alone` marks the rows that are known not to.
    """
    if alone is None or not alone.any():
        repeats = may_repeat(rows[keys])
    else:
        places = (~alone).arg_true().filter(may_repeat(rows_where(rows[keys], ~alone)))
        repeats = mask_of(places, len(rows))
    if not repeats.any():
        return rows
    merged = merge(rows_where(rows, repeats).rechunk())
    return pl.concat([rows_where(rows, ~repeats), merged[rows.columns]])


def take_apart(rows: pl.DataFrame, mask: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows where `mask` is true, and the others. To save memory, it empties `rows`."""
    masks = mask.rechunk(), (~mask).rechunk()

    def cut(name: str) -> list[pl.Series]:
        column = columns.pop(name)
        if column.null_count() == len(column):
            return [column.new_from_index(0, int(each.sum())) for each in masks]
        return [column.filter(each) for each in masks]

    columns = {name: rows.drop_in_place(name) for name in rows.columns}
    first, second = zip(*map_ahead(cut, list(columns), pl.thread_pool_size()), strict=True)
    return pl.DataFrame(first), pl.DataFrame(second)


def replace_each(values: pl.Series, table: dict[str, str]) -> pl.Series:
    """Replace in one pass. Where several keys match at one place, the earlier key wins."""
    return values.str.replace_many(list(table), list(table.values()), leftmost=True)


def in_schema(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Stored rows with today's columns and types. A column that they lack is null."""
    if rows.schema == schema:
        return rows
    lacking = (pl.lit(None).alias(name) for name in schema if name not in rows.columns)
    return rows.with_columns(lacking).select(schema.names()).cast(schema)
