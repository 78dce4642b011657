"""Tell a toolbar from content. It adds about the same bytes to each page that a member sees."""

import polars as pl

from logmap.evidence import sizes
from logmap.evidence.logged import (
    NOTHING_FOUND,
    found,
    hits,
    is_crawled,
    is_near,
    largest,
    sample_of,
    shape,
    size,
)
from logmap.pages.evidence import Evidence, is_doubted, shows
from logmap.series import rows_where

MIN_PAGES = 3
TOLERANCE = 0.02
MIN_BYTES = 30
"""A date or a token changes a page's size by less."""
MAX_SHARE_OF_A_PAGE = 0.5
MIN_SIBLINGS = 4
MIN_SHARE_OF_SIBLINGS = 0.25
LOOSE_TOLERANCE = 0.05
TIMES_AS_OFTEN = 1.5
SAMPLED_PAGES = 5000

has_toolbar = pl.col("has_toolbar")
_growth = largest - size


def with_toolbars(pages: pl.LazyFrame) -> pl.LazyFrame:
    """Add whether a page's largest answer exceeds its smallest by what several others' do."""
    has_grown = (largest > size * (1 + sizes.BAND)) & (largest < sizes.MAX_PAGE_BYTES)
    grown = pages.filter(has_grown).select(size, growth=_growth).collect()
    is_toolbar = pl.lit(False)
    for band in sizes.crowded_bands(sizes.histogram(grown["growth"]), MIN_PAGES, TOLERANCE):
        # Pages of one size may be a refusal, and their contents alike by chance.
        alike = grown.filter(pl.col("growth").is_between(*band))
        steps = (size.log1p() / sizes.WIDE_BAND).floor()
        if alike.select(steps.n_unique()).item() >= MIN_PAGES:
            is_toolbar |= _growth.is_between(*band)
    return pages.with_columns(has_toolbar=is_toolbar)


def vouch_by_toolbars(witnessed: pl.DataFrame) -> pl.DataFrame:
    """The evidence for pages with too few strangers, if one of those plainly had no toolbar.

    Such a page's two sizes differ as its crawled siblings' do when an insider has seen them.
    """
    may_be_toolbar = (_growth > MIN_BYTES) & (_growth < MAX_SHARE_OF_A_PAGE * size)
    rows = rows_where(witnessed, shows(Evidence.FEW_STRANGERS, Evidence.UNCRAWLED) & may_be_toolbar)
    if rows.is_empty():
        return NOTHING_FOUND
    public = rows_where(witnessed, is_crawled & ~is_doubted & (hits > 1))
    public = sample_of(public, SAMPLED_PAGES)
    siblings = public.select(shape, "has_insiders", gap=pl.when(may_be_toolbar).then(_growth))
    own = rows.select(shape, growth=_growth).unique().join(siblings, "shape")
    is_alike = is_near(pl.col("gap"), pl.col("growth"), LOOSE_TOLERANCE)
    has_insiders = pl.col("has_insiders")
    is_toolbar = (
        (is_alike.sum() >= MIN_SIBLINGS)
        & (is_alike.sum() >= MIN_SHARE_OF_SIBLINGS * pl.count("gap"))
        # A TLS handshake adds the same bytes too, but for anyone.
        & ((~has_insiders).sum() >= MIN_PAGES)
        & (
            is_alike.filter(has_insiders).mean()
            > TIMES_AS_OFTEN * is_alike.filter(~has_insiders).mean()
        )
    )
    toolbars = own.group_by("shape", "growth").agg(is_toolbar=is_toolbar).filter("is_toolbar")
    rows = rows.with_columns(shape, growth=_growth).join(toolbars, ["shape", "growth"], "semi")
    return found(rows, Evidence.NO_TOOLBAR.of())
