"""Find the folders and scripts that were removed whole, as when a site gets new software.

Most of their pages are never asked for again, and so have no 404 or 301 of their own.
"""

import polars as pl

from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    first,
    found,
    hits,
    is_among,
    is_probe,
    last,
    shape,
    url,
)
from logmap.evidence.page_table import Answer, answered
from logmap.pages.answers import DAY
from logmap.pages.evidence import Evidence
from logmap.series import with_computed

MIN_LOST = 20
MIN_TIME = 3 * DAY
"""Longer than an outage, so that a page which is still there has had time to be served."""
MIN_MISSING_OF_A_FAMILY = 3

_is_lost = answered(Answer.MISSING, Answer.MOVED)
_family = pl.col("family")


def judge_removals(logged: Logged) -> pl.DataFrame:
    """The evidence against a series of which many pages were lost, and none was served, since."""
    refusals = logged.refusals.filter(_is_lost)
    if len(refusals) < MIN_LOST:
        return NOTHING_FOUND
    lost = (
        refusals.select(url, first, last)
        .join(logged.among(refusals["url"]), "url", "semi")
        .filter(~is_probe)
        .with_columns(shape)
    )
    # Shapes are slow to make, and a sample shows most of the series that are still served.
    suspects = _removed(lost, logged.sample.with_columns(shape))
    if suspects.is_empty():
        return NOTHING_FOUND
    pages = with_computed(logged.served.select("row", url, last), shape)
    removed = _removed(lost, pages)
    return found(pages.join(removed, "shape"), Evidence.REMOVED.of(pl.col("count")))


def _removed(lost: pl.DataFrame, served: pl.DataFrame) -> pl.DataFrame:
    """Each `shape` with enough pages that began to be `lost` after the last one was `served`."""
    ends = served.group_by("shape").agg(end=last.max())
    since = lost.join(ends, "shape", "left").filter(first > pl.col("end").fill_null(0))
    series = since.group_by("shape").agg(count=url.n_unique(), time=last.max() - first.min())
    return series.filter(pl.col("count") >= MIN_LOST, pl.col("time") >= MIN_TIME)


def without_retired_hits(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The served `rows`, with no hits for a `family` that has moved or gone since its last one.

    However busy it was, its successor is no copy of it.
    """
    lost = logged.refusals.filter(_is_lost).select(url, "answer", first)
    lost = lost.join(rows.select(url, _family), "url")
    if lost.is_empty():
        return rows
    lost = lost.join(rows.group_by(_family).agg(last.max()), "family").filter(first > last)
    is_retired = answered(Answer.MOVED).any() | (url.n_unique() >= MIN_MISSING_OF_A_FAMILY)
    retired = lost.filter(is_retired.over(_family))["family"]
    return rows.with_columns(hits * ~_family.is_in(retired.implode()))


def without_succeeded(logged: Logged, rows: pl.DataFrame, successor: pl.Expr) -> pl.DataFrame:
    """The served `rows`, less those that have moved since their `last` hit to a new address.

    That is one that was first served at the later time `successor`, so it is no copy of them.
    """
    earlier = rows.filter(last < successor)
    if earlier.is_empty():
        return rows
    moves = logged.refusals.filter(answered(Answer.MOVED)).select(url, moved_at=last)
    moved = earlier.join(moves, "url").filter(pl.col("moved_at") > last)
    return rows.filter(~is_among(moved["row"]))
