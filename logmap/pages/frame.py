"""The page frame that every source gives, and how two rows for one page become one.

`path` holds the query too. It starts with `/`, unless it is the whole URL of another site's page.
Times are microseconds since 1970.
"""

from collections.abc import Callable, Sequence
from enum import IntFlag, auto
from typing import NamedTuple

import polars as pl

from logmap.series import merge_repeats


class Origin(IntFlag):
    """The bits of the `sources` column."""

    URL = auto()
    URL_LIST = auto()
    TABLE = auto()
    SITEMAP = auto()
    DIRECTORY = auto()
    LOG = auto()
    CRAWL = auto()


STATED = Origin.URL | Origin.URL_LIST | Origin.TABLE | Origin.SITEMAP
CHANGE_FREQUENCIES = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")
NO_DATE = ""
"""A `lastmod` that says there is none, and so keeps a later source from giving one."""
SERVED_ANSWERS = ["page", "asset", "listing"]
ANSWER = pl.Enum([*SERVED_ANSWERS, "gone", "moved", "refused", "failed"])


def bits_for(flags: type[IntFlag]) -> type[pl.DataType]:
    """The narrowest integer type with a bit for each flag."""
    widths = {8: pl.UInt8, 16: pl.UInt16, 32: pl.UInt32, 64: pl.UInt64}
    return next(kind for width, kind in widths.items() if len(flags) <= width)


class Column(NamedTuple):
    kind: pl.DataType | type[pl.DataType]
    default: object
    merge: Callable[[pl.Expr], pl.Expr]


_COUNT = Column(pl.Int64, 0, pl.Expr.sum)
_EARLIEST = Column(pl.Int64, None, pl.Expr.min)
_LATEST = Column(pl.Int64, None, pl.Expr.max)
_FLAG = Column(pl.Boolean, False, pl.Expr.any)
_ASSURANCE = Column(pl.Boolean, False, pl.Expr.all)


def _first_given(column: pl.Expr) -> pl.Expr:
    return column.drop_nulls().first()


COLUMNS = {
    "sources": Column(bits_for(Origin), 0, pl.Expr.bitwise_or),
    "is_screened": _ASSURANCE,
    "is_single": _ASSURANCE,
    "lastmod": Column(pl.String, None, _first_given),
    # What the owner states.
    "changefreq": Column(pl.Enum(CHANGE_FREQUENCIES), None, _first_given),
    "priority": Column(pl.Float64, None, _first_given),
    "extensions": Column(pl.String, None, _first_given),
    "unpublished": _FLAG,
    # What logs show.
    "hits": _COUNT,
    "served": _FLAG,
    "served_to_strangers": _FLAG,
    "served_to_bots": _FLAG,
    "served_with_query": _FLAG,
    "sorted_as_listing": _COUNT,
    "last_served": _LATEST,
    "last_public": _LATEST,
    "first_missing": _EARLIEST,
    "last_missing": _LATEST,
    "moves": _COUNT,
    "first_moved": _EARLIEST,
    "last_moved": _LATEST,
    "denials": _COUNT,
    "first_denied": _EARLIEST,
    "last_denied": _LATEST,
    "refused_a_reader": _FLAG,
    "challenged": _FLAG,
    "evidence": Column(pl.Int32, None, pl.Expr.min),
    # What a directory shows.
    "file_time": _LATEST,
    "static_file": _FLAG,
    "html_file": _FLAG,
    "script_file": _FLAG,
    "keeps_name": _FLAG,
    # What the page and its server say.
    "noindex": _FLAG,
    "answer": Column(ANSWER, None, _first_given),
    "locked": _FLAG,
    "soft_404": _FLAG,
    "duplicate": _FLAG,
    "unlinked": _FLAG,
}

RARE_COLUMNS = (
    *("canonical", "title", "description"),
    *("fetched_at", "logged_until", "last_logged", "is_overruled"),
)
"""What a frame has only if a source gives it: even nulls take time to carry along."""


def page_frame(rows: pl.LazyFrame, origin: Origin) -> pl.DataFrame:
    """Complete a source's rows with the columns that it knows nothing of."""
    rows = rows.with_columns(sources=origin.value)
    given = rows.collect_schema()
    return rows.select(
        "path",
        *(
            (pl.col(name) if name in given else pl.lit(column.default).alias(name)).cast(
                column.kind
            )
            for name, column in COLUMNS.items()
        ),
        *(name for name in RARE_COLUMNS if name in given),
    ).collect()


def came_from(origin: Origin) -> pl.Expr:
    return pl.col("sources") & origin.value != 0


is_stated = came_from(STATED)
is_single = pl.col("is_single")
"""Whether a row is known to be the only one of its source for its URL."""


def merged_columns(pages: pl.DataFrame) -> list[pl.Expr]:
    """Where only one value can stay, the earlier row's does."""
    rare = [_first_given(pl.col(name)) for name in pages.columns if name in RARE_COLUMNS]
    return [*(column.merge(pl.col(name)) for name, column in COLUMNS.items()), *rare]


def merge_pages(sources: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One row for each path."""
    pages = pl.concat(sources, how="diagonal")
    return merge_repeats(
        pages,
        ["path"],
        lambda some: some.group_by("path").agg(merged_columns(pages)),
        alone=pages["is_single"] if len(sources) == 1 else None,
    )
