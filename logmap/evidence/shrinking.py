"""Find pages that had content and now have a notice, on a site whose sizes are never steady.

On most real sites pages grow, and some clients take no compression, so a page's largest answer
says little. Its earliest and its latest are each one ordinary answer, and are seldom disturbed.
"""

import polars as pl

from logmap.evidence.logged import (
    NOTHING_FOUND,
    found,
    hits,
    is_crawled,
    is_near,
    largest,
    size,
    url,
)
from logmap.evidence.sizes import WIDE_BAND, count_near
from logmap.pages.evidence import Evidence, is_doubted
from logmap.series import rows_where, with_computed
from logmap.traffic.measures import SEEN, earliest_size, latest_size

MIN_PAGES = 10
SMALL = 0.1
"""The quantile of the sizes of content that a notice is below."""
MARGIN, WIDE_MARGIN = 1.2, 1.3
"""How much larger content is than a notice: the latest answer, or one that is only the smallest."""
MIN_COMPRESSION, MIN_SHARE_UNCOMPRESSED = 1.7, 0.02
MIN_ALIKE, MIN_SHARE_ALIKE = 3, 0.1
MAX_SHARE_SHRUNK = 0.25

earliest, latest, notice = pl.col("earliest_size"), pl.col("latest_size"), pl.col("notice")
_usual = pl.min_horizontal(earliest, latest)


def judge_shrinking(witnessed: pl.LazyFrame, home: str) -> pl.DataFrame:
    """The evidence against the pages whose earliest answer had content, and that now have none."""
    sizes = size, largest, earliest_size, latest_size.replace(0, None)
    compared = witnessed.filter(hits > 1, ~is_doubted, earliest_size.is_not_null())
    pages = compared.select("row", url, "insider_was_last", SEEN, *sizes).collect()
    ratios = _ratios_of_compression(pages)
    pages = with_computed(pages, notice=_for_strangers(ratios))

    has_shrunk = earliest > MARGIN * notice
    shrunk, others = rows_where(pages, has_shrunk), rows_where(pages, ~has_shrunk)
    if shrunk.is_empty() or len(others) < MIN_PAGES:
        return NOTHING_FOUND
    # Forms and endpoints are small too, and crawlers find few of them.
    of_content = _usual.filter(is_crawled | (is_crawled.sum() < MIN_PAGES))
    floor = others.select(of_content.quantile(SMALL, "higher")).item() / (1 + WIDE_BAND)
    was_uncompressed = (earliest / notice).is_between(*ratios) & (earliest * MARGIN > largest)
    rows = shrunk.filter(
        notice < floor, earliest >= floor, ~was_uncompressed, ~_is_a_usual_gap(pages, floor)
    )
    if len(rows) > MAX_SHARE_SHRUNK * len(pages):
        return NOTHING_FOUND
    # What the home page got too is an error page.
    errors = rows.filter(url == home)["notice"]
    return found(rows.filter(count_near(errors, notice, WIDE_BAND) == 0), Evidence.BARE.of())


def _for_strangers(ratios: tuple[float, float]) -> pl.Expr:
    """The size that a page now has for strangers: its latest, or else its smallest, if far smaller.

    The latest says nothing if it was an insider's, was empty, or may have lacked compression.
    """
    may_be_uncompressed = (latest / size).is_between(*ratios) & ~is_near(
        latest, earliest, WIDE_BAND
    )
    says_nothing = pl.col("insider_was_last") | latest.is_null() | may_be_uncompressed
    now = latest.fill_null(earliest)
    return pl.when(says_nothing, _usual > WIDE_MARGIN * size).then(size).otherwise(now)


def _ratios_of_compression(pages: pl.DataFrame) -> tuple[float, float]:
    """The least and the most that an answer grows by without compression: (0, 0) if none does."""
    ratios = pages.select(largest / _usual).to_series()
    ratios = ratios.filter(ratios >= MIN_COMPRESSION)
    if len(ratios) < max(MIN_ALIKE, MIN_SHARE_UNCOMPRESSED * len(pages)):
        return 0, 0
    least, most = (ratios.quantile(share) or 0 for share in (SMALL, 1 - SMALL))
    return max(least / MARGIN, MIN_COMPRESSION), most * MARGIN


def _is_a_usual_gap(pages: pl.DataFrame, floor: float) -> pl.Expr:
    """Whether a page lost as many bytes as a handshake or a toolbar adds to many with content."""
    with_content = rows_where(pages, size >= floor)
    gaps = with_content.select(pl.max_horizontal(earliest, latest) - size).to_series()
    enough = max(MIN_ALIKE, MIN_SHARE_ALIKE * len(gaps))
    return count_near(gaps, earliest - notice, WIDE_BAND) >= enough
