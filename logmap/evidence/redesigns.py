"""Recognise a lighter design, or new compression: all pages shrink, and each keeps its own size."""

import polars as pl

from logmap.evidence.logged import first, is_near, last, size, url
from logmap.evidence.sizes import WIDE_BAND
from logmap.traffic.measures import earliest_size, latest_size

MIN_PAGES, SHARE_OF_PAGES = 10, 0.1
MARGIN = 1.2
MOST_WITH_A_TOOLBAR = 1.1
"""How many times larger a member's answer may be than a stranger's."""

_times_larger = earliest_size / latest_size


def usual_shrinking(witnessed: pl.LazyFrame, home: str) -> float | None:
    """How many times larger pages used to be, if the home page and the rest have shrunk.

    The old pages that were served last show it.
    """
    pages = witnessed.filter(earliest_size.is_not_null(), latest_size > 0)
    if pages.filter(url == home, earliest_size > size * (1 + WIDE_BAND)).collect().is_empty():
        return None
    old = pages.filter(first <= first.median()).select(url, last, "earliest_whole", "latest_whole")
    known = old.collect()
    recent = known.top_k(max(MIN_PAGES, int(SHARE_OF_PAGES * len(known))), by=[last, url])
    ratio, share_alike = recent.select(
        ratio=_times_larger.median(),
        share_alike=is_near(latest_size, latest_size.median(), WIDE_BAND / 2).mean(),
    ).row(0)
    return ratio if ratio > MOST_WITH_A_TOOLBAR and share_alike <= 0.5 else None


def shrunk_no_more(witnessed: pl.LazyFrame, usual: float) -> pl.Series:
    """The rows of the pages that have shrunk, but only about as much as is `usual`."""
    as_usual = _times_larger.is_between(1, MARGIN * usual, "right")
    rows = witnessed.filter(as_usual, latest_size <= MOST_WITH_A_TOOLBAR * size)
    return rows.select("row").collect().to_series()
