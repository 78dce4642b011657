"""Recognise a lighter design, or new compression: all pages shrink, and each keeps its own size."""

import polars as pl

from logmap.evidence.logged import first, is_near, last, size, url
from logmap.evidence.sizes import WIDE_BAND
from logmap.traffic.measures import earliest_size, latest_size

MIN_PAGES, SHARE_OF_PAGES = 10, 0.1
MARGIN = 1.2
TIMES_ITS_SMALLEST = 1.1
"""A member's toolbar adds less."""

_shrinking = earliest_size / latest_size


def shrunk_with_the_site(witnessed: pl.LazyFrame, home: str) -> pl.DataFrame:
    """The `row` of each page that has lost only about as much as the site's other pages have.

    The old pages that were served last show how much that is. The home page must have lost too.
    """
    pages = witnessed.filter(earliest_size.is_not_null(), latest_size > 0)
    at_home = pages.filter(url == home).select(_shrinking).collect().to_series().max()
    if not isinstance(at_home, float) or at_home <= 1 + WIDE_BAND:
        return pages.select("row").clear().collect()
    old = pages.filter(first <= first.median()).select(url, last, earliest_size, latest_size)
    known = old.collect()
    recent = known.top_k(max(MIN_PAGES, int(SHARE_OF_PAGES * len(known))), by=[last, url])
    now = pl.col("latest_size")
    usual, are_alike = recent.select(
        usual=(pl.col("earliest_size") / now).median(),
        are_alike=is_near(now, now.median(), WIDE_BAND / 2).mean() > 0.5,
    ).row(0)
    has_lost_as_much = (_shrinking <= MARGIN * usual) & (latest_size <= TIMES_ITS_SMALLEST * size)
    is_lighter = usual > 1 + WIDE_BAND and not are_alike
    return pages.filter(is_lighter, has_lost_as_much, _shrinking > 1).select("row").collect()
