"""The columns that tests and SQL have besides the request columns, and what each is made from."""

from collections.abc import Iterable

import polars as pl

from logmap.files.source import Source
from logmap.logs.fields import REQUEST_SCHEMA
from logmap.printable import encodable
from logmap.traffic.agents import BOTS, describe_agents
from logmap.urls.normal_form import normalise_paths
from logmap.urls.secrets import without_session_ids

FILE = "file"
"""The name of the log that a request is in."""
EXTRA_SCHEMA = pl.Schema(
    {"bot": pl.String(), "is_bot": pl.Boolean(), "section": pl.String(), FILE: pl.String()}
)
FULL_SCHEMA = pl.Schema({**REQUEST_SCHEMA, "status": pl.Int64(), **EXTRA_SCHEMA})
"""What a test or SQL sees. The status is wide, so that arithmetic on it can't overflow."""

_SOURCES = {"bot": "agent", "is_bot": "agent", "section": "path"}


def source_of(column: str) -> str:
    """The column that this one is made from, which for most is itself."""
    return _SOURCES.get(column, column)


def logged_columns(columns: Iterable[str]) -> list[str]:
    """The columns to cut from the lines, for these."""
    return list(dict.fromkeys(source_of(column) for column in columns if column != FILE))


def file_of(source: Source) -> pl.Expr:
    """The column `file`."""
    return pl.lit(encodable(source.name)).alias(FILE)


def section_of(url: pl.Expr) -> pl.Expr:
    """Cut a URL after its first folder, or after the root if it is in no folder."""
    return url.str.extract(r"^[^/]*/(?:[^/?]+/)?", 0).fill_null(url)


def with_derived(rows: pl.DataFrame, columns: Iterable[str], ignores_case: bool) -> pl.DataFrame:
    """The rows, with those of `columns` that are made from another."""
    derived = (name for name in columns if name in _SOURCES)
    return rows.with_columns(derive(name, rows[_SOURCES[name]], ignores_case) for name in derived)


def derive(column: str, source: pl.Series, ignores_case: bool) -> pl.Series:
    """A column, from the values of `source_of(column)`. Each distinct one is looked at once."""
    distinct = source.unique()
    if column == "section":
        paths = without_session_ids(normalise_paths(distinct))
        paths = paths.str.to_lowercase() if ignores_case else paths
        values = paths.to_frame().select(section_of(pl.first())).to_series()
    elif column == "bot":
        values = describe_agents(distinct)["crawler"]
    else:
        values = describe_agents(distinct)["kind"].is_in(BOTS)
    return source.replace_strict(distinct, values).cast(FULL_SCHEMA[column]).alias(column)
