"""Find the pages that a form makes for whoever sends it: tickets, bookings and receipts.

They need no login, so their visitors are strangers. But each has a number, and is seen by hardly
anyone except a visitor who posted a form.
"""

import polars as pl

from logmap.evidence.logged import insiders, is_crawled, is_uncrawled, strangers, url
from logmap.pages.vocabulary import any_of
from logmap.series import matching, rows_where, with_computed

MIN_FAMILY = 3
MAX_VISITORS = 3
MAX_USUAL_SHARE = 0.6
"""Where more of all visitors post, the pages' own scripts do it."""
SAMPLED_PAGES = 1000
LARGEST_FAMILIES = 30

_sampled = insiders + strangers
_share_of_senders = insiders.sum() / _sampled.sum()
_NUMBER = "[^/=]*[0-9]"
_family = url.str.extract(f"^([^0-9]*[/=]){_NUMBER}").alias("family")
"""What comes before the first segment or value that has a digit."""


def receipts(pages: pl.DataFrame) -> pl.DataFrame:
    """The rows of each such family. The `insiders` of `pages` count all who posted a form."""
    if (families := _candidates(pages)).is_empty():
        return pages.clear()
    public = pages.lazy().filter(is_crawled | (_sampled > MAX_VISITORS))
    shares = public.group_by(is_crawled).agg(share=_share_of_senders)
    usual = shares.select(pl.max("share")).collect().item()
    if usual is None or not usual <= MAX_USUAL_SHARE:
        return pages.clear()
    rows = rows_where(pages, url.str.contains_any(pl.lit(families).implode()))
    rows = with_computed(rows, family=_family).filter(pl.col("family").is_in(families.implode()))
    are_receipts = ~is_crawled.any() & (_share_of_senders > (1 + usual) / 2)
    are_receipts &= _sampled.median() <= MAX_VISITORS
    return rows.filter(are_receipts.over("family")).drop("family")


def _candidates(pages: pl.DataFrame) -> pl.Series:
    """The families in which several pages were seen by a sender, and by few others."""
    own = pages.lazy().filter(is_uncrawled, insiders > 0, _sampled <= MAX_VISITORS)
    urls = own.select(url).collect()
    # Extracting is slow, and a sample shows most of the families that crawlers know.
    crawled = pages.gather_every(len(pages) // SAMPLED_PAGES + 1).filter(is_crawled)
    known = crawled.select(_family.drop_nulls().value_counts(sort=True).struct[0]).to_series()
    if len(known):
        starts = any_of(tuple(known.head(LARGEST_FAMILIES).str.escape_regex()))
        urls = urls.filter(~matching(urls["url"], f"^{starts}{_NUMBER}"))
    counts = urls.group_by(_family).len().drop_nulls()
    return counts.filter(pl.col("len") >= MIN_FAMILY)["family"]
