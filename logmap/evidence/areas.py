"""Judge a page by its neighbours: a folder or a script may be for insiders as a whole."""

import polars as pl

from logmap.evidence.logged import (
    hits,
    insiders,
    is_crawled,
    is_recorded,
    is_uncrawled,
    strangers,
    url,
)
from logmap.pages.evidence import FOR_INSIDERS, Evidence, shows
from logmap.series import rows_where, with_computed

MIN_CLOSED_PAGES = 3
MIN_SHARE_CLOSED = 0.7
MAX_SHARE_CRAWLED = 0.1
"""Of a closed area's pages. A login form or a slip may be open in it."""
MIN_SHARE_NEAR_CLOSED = 0.2
REFUSING_PAGES_TO_A_SLIP = 20
MANY_VISITORS = 3

_AREAS = (
    url.str.extract(r"^(?:/[a-z]{2}(?:-[a-z]{2})?)?/[^/?]+/", 0),
    url.str.extract(r"^/[^/?]+/[^/?]+/", 0),
    url.str.extract(r"^([^?]*/[^/?]+/[^/?]+/)[^/?]").str.replace_all("[0-9]+", "0"),
    url.str.extract(r"^[^?]*\?(?:[^&=]*=[^&]*&)?", 0),
)
"""Ways to group pages: by their first folder, their first two, their own, and their script."""
_ITEM = "^[^0-9]*[/=][0-9]+"


def with_areas(pages: pl.DataFrame, is_well_visited: bool) -> pl.DataFrame:
    """Add what a page's neighbours show.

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
    is_front_door = is_crawled & (url == pl.col("area"))

    facts = {
        "closed": closed * ((is_for_insiders | is_slip) & ~is_front_door),
        "near": closed * (is_unvisited & (closed >= MIN_SHARE_NEAR_CLOSED * count)),
    }
    # This is the least that any of the facts needs, and few areas have it.
    has_some = (closed > 0) & (closed >= MIN_SHARE_NEAR_CLOSED * count)
    found = pl.concat(
        _in_areas(pages, area, has_some)
        .with_columns(script=url.str.replace(r"\?.*", ""))
        .select("row", **{name: fact.over("area") for name, fact in facts.items()})
        for area in _AREAS
    )
    most = found.group_by("row").agg(pl.max("closed"), is_near_closed=pl.max("near") > 0)
    rows = pages.lazy().join(most.lazy(), "row", "left", maintain_order="left")
    return rows.with_columns(
        pl.col("closed").fill_null(0), pl.col("is_near_closed").fill_null(False)
    ).collect()


def _in_areas(pages: pl.DataFrame, area: pl.Expr, test: pl.Expr) -> pl.DataFrame:
    """The pages, with their `area`, of the areas that pass a test."""
    rows = with_computed(pages, area=area)
    areas = rows.lazy().group_by("area").agg(passes=test).filter("passes").collect()
    return rows_where(rows, pl.col("area").is_in(areas["area"].drop_nulls().implode()))


def with_closed_items(served: pl.DataFrame) -> pl.DataFrame:
    """Withhold `?topic=33.msg7` and `/topic/33/page-2` along with topic 33, unless many saw them.

    A member at a new address is often the only visitor of such a second address.
    """
    is_closed = shows(*FOR_INSIDERS) | shows(Evidence.TWIN) & pl.col("has_insiders")
    item = url.str.extract(_ITEM, 0).alias("item")
    closed = rows_where(served, is_closed).filter(url.str.contains(f"{_ITEM}[^/]*/?$"))
    if closed.is_empty():
        return served
    kin = served.lazy().filter(
        url.str.contains_any(pl.lit(closed.select(item.unique())["item"]).implode())
    )
    one, many = Evidence.STRANGERS.of(1), Evidence.STRANGERS.of(MANY_VISITORS)
    is_weak = pl.col("evidence").is_between(one, many, "left")
    busiest_closed = (hits * pl.col("row").is_in(closed["row"].implode())).max()
    is_shut = busiest_closed > (hits * ~is_closed).max()
    rows = kin.filter(is_weak & is_shut.over(item)).select("row", Evidence.CLOSED_ITEM.of())
    return served.with_columns(served["evidence"].scatter(*rows.collect()))
