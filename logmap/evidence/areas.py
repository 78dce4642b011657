"""Judge a page by its neighbours: a folder or a script may be for insiders as a whole."""

import polars as pl

from logmap.evidence.logged import (
    insiders,
    is_crawled,
    is_recorded,
    is_uncrawled,
    strangers,
    url,
)
from logmap.pages.evidence import MANY_VISITORS
from logmap.series import rows_where

MIN_CLOSED_PAGES = 3
MIN_SHARE_CLOSED = 0.7
MAX_SHARE_CRAWLED = 0.1
"""Of a closed area's pages. A login form or a slip may be open in it."""
MIN_SHARE_NEAR_CLOSED = 0.2
REFUSING_PAGES_TO_A_SLIP = 20
SAMPLED_PAGES = 5000

_AREAS = (
    url.str.extract(r"^(?:/[a-z]{2}(?:-[a-z]{2})?)?/[^/?]+/", 0),
    url.str.extract(r"^/[^/?]+/[^/?]+/", 0),
    url.str.extract(r"^([^?]*/[^/?]+/[^/?]+/)[^/?]").str.replace_all("[0-9]+", "0"),
    url.str.extract(r"^[^?]*\?(?:[^&=]*=[^&]*&)?", 0),
)
"""Ways to group pages: by their first folder, their first two, their own, and their script."""


def judge_areas(pages: pl.DataFrame, is_well_visited: bool) -> pl.DataFrame:
    """What their neighbours show of some of the pages, by `row`.

    `closed` is how many pages in its area are for insiders, if nearly all are. It `is_near_closed`
    if some are, and crawlers have hardly been there.
    """
    is_closed = is_uncrawled & (insiders > 0) & (insiders >= 2 * strangers)
    closed, crawled, count = is_closed.sum(), is_crawled.sum(), is_recorded.sum()
    refusing = (is_closed & pl.col("refuses")).sum()
    # That its owner alone has looked at a folder means little on a site that few visit.
    is_shut = (refusing > 0) | (insiders.max() >= MANY_VISITORS) | is_well_visited
    is_unvisited = crawled <= MAX_SHARE_CRAWLED * count
    is_for_insiders = (
        (closed >= MIN_CLOSED_PAGES) & (closed >= MIN_SHARE_CLOSED * count) & is_unvisited & is_shut
    )
    # Where a back office forgets to guard one of its few scripts, a crawler gets in.
    open_scripts = pl.col("script").filter(is_crawled).n_unique()
    is_slip = (refusing >= REFUSING_PAGES_TO_A_SLIP * open_scripts) & (closed * 3 >= count)
    is_slip &= is_crawled & (url == pl.col("script"))
    is_front_door = is_crawled & (url == pl.col("area").str.slice(1))

    facts = {
        "closed": closed * ((is_for_insiders | is_slip) & ~is_front_door),
        "near": closed * (is_unvisited & (closed >= MIN_SHARE_NEAR_CLOSED * count)),
    }
    # This is the least that any of the facts needs, and few areas have it.
    rows = in_areas_of(rows_where(pages, is_closed), pages, MIN_SHARE_NEAR_CLOSED)
    found = rows.with_columns(script=url.str.replace(r"\?.*", "")).select(
        "row", **{name: fact.over("area") for name, fact in facts.items()}
    )
    return found.group_by("row").agg(pl.max("closed"), is_near_closed=pl.max("near") > 0)


def in_areas_of(
    some: pl.DataFrame, pages: pl.DataFrame, min_share: float, at_least: int = 1
) -> pl.DataFrame:
    """The pages of each `area` that `some` of them are this share of. A page may be in several."""
    own = _with_area(some.select(url)).group_by("area").agg(own=pl.len())
    # Extracting is slow, and a sample shows most of the areas that are too large.
    sample = pages.select(url).gather_every(len(pages) // SAMPLED_PAGES + 1)
    areas = _filled(own.filter(pl.col("own") >= at_least), _with_area(sample), min_share)
    rows = _with_area(pages, within=areas["area"])
    return rows.join(_filled(areas, rows, min_share), "area", "semi")


def _with_area(pages: pl.DataFrame, within: pl.Series | None = None) -> pl.DataFrame:
    """Each page once for every `area` that it is in. That starts with the number of its kind.

    Pages that can't be `within` these areas may be left out.
    """
    kinds = []
    for kind, area in enumerate(_AREAS):
        rows = pages.lazy()
        if within is not None:
            starts = within.str.extract(f"^{kind}([^0-9]*)").drop_nulls().unique()
            is_near = url.str.contains_any(pl.lit(starts).implode())
            rows = rows.filter(is_near) if len(starts) else rows.clear()
        kinds.append(rows.with_columns(area=str(kind) + area).drop_nulls("area"))
    return pl.concat(kinds).collect()


def _filled(areas: pl.DataFrame, rows: pl.DataFrame, min_share: float) -> pl.DataFrame:
    """The areas whose count of their `own` is at least this share of their rows."""
    counts = areas.join(rows.group_by("area").len(), "area", "left")
    return counts.filter(pl.col("own") >= min_share * pl.col("len").fill_null(0)).drop("len")
