"""Find pages that had content and now have a notice, on a site whose sizes are never steady.

On most real sites pages grow, and some clients take no compression, so a page's largest answer
says little. Its earliest and its latest are each one ordinary answer, and are seldom disturbed.
"""

import polars as pl

from logmap.evidence import sizes
from logmap.evidence.logged import found, hits, is_among, is_crawled, is_near, largest, size, url
from logmap.evidence.sizes import BAND, WIDE_BAND, count_near
from logmap.pages.evidence import Evidence, is_doubted
from logmap.series import rows_where, with_computed
from logmap.traffic.measures import (
    SEEN,
    TIME_STEP,
    earliest_size,
    latest_size,
    time_of_earliest,
    time_of_smallest,
)

MIN_PAGES = 10
MIN_CROWD = 3
MAX_SHARE_OF_ONE_SIZE = 1 / 3
"""Where more of a crowd's pages began with one size, they are a series with one template."""
MAX_SHARE_SMALLER = 0.25
"""Where more of the other pages are smaller than a crowd's size, that is no notice."""
DECILE = 0.1
TIMES_A_NOTICE, TIMES_THE_SMALLEST = 1.2, 1.3
"""How much larger content is. The smallest answer is a weaker sign than the latest."""
MIN_COMPRESSION, MIN_SHARE_UNPACKED = 1.7, 0.02
MARGIN = 1.2
"""Around the usual ratios of compression."""

earliest, latest, now = pl.col("earliest_size"), pl.col("latest_size"), pl.col("now")
_lesser = pl.min_horizontal(earliest, latest)
_lost_bytes = earliest - now


class _Noise:
    """What makes an answer larger on this site: a lack of compression, a handshake, a toolbar."""

    def __init__(self, pages: pl.DataFrame) -> None:
        greater = pl.max_horizontal(earliest, latest)
        gap = pl.when(greater < MIN_COMPRESSION * size).then(greater - size).otherwise(0)
        ratios, self._gaps = pages.select(ratio=largest / _lesser, gap=gap)
        ratios = ratios.filter(ratios >= MIN_COMPRESSION)
        self._has_unpacked = len(ratios) >= max(MIN_CROWD, MIN_SHARE_UNPACKED * len(pages))
        least, most = (ratios.quantile(share) or 0 for share in (DECILE, 1 - DECILE))
        self._usual_ratios = max(least / MARGIN, MIN_COMPRESSION), most * MARGIN

    def may_be_unpacked(self, larger: pl.Expr, smaller: pl.Expr) -> pl.Expr:
        """Whether one size may be the other without compression."""
        return (larger / smaller).is_between(*self._usual_ratios) & self._has_unpacked

    def is_a_usual_gap(self, larger: pl.Expr, smaller: pl.Expr) -> pl.Expr:
        """Whether two sizes differ by as many bytes as many pages' do."""
        alike = count_near(self._gaps, larger - smaller, WIDE_BAND)
        return alike >= max(MIN_CROWD, DECILE * len(self._gaps))


def judge_shrinking(witnessed: pl.LazyFrame, home: str, is_redesigned: bool) -> pl.DataFrame:
    """The evidence against the pages whose earliest answer had content, and that now have none."""
    compared = witnessed.filter(hits > 1, earliest_size.is_not_null()).select(
        *("row", url, "evidence", "insider_was_last", SEEN),
        *(size, largest, earliest_size, latest_size.replace(0, None)),
        # An older state's days have a smallest size, but no earliest.
        smallest_came_later=time_of_smallest + TIME_STEP > time_of_earliest,
    )
    pages = compared.collect()
    noise = _Noise(pages)
    pages = with_computed(pages, now=_size_for_strangers(noise))
    as_served = with_computed(pages, now=latest.fill_null(now))  # A redesign looks like noise.
    rows = pl.concat(map(_changed_to_one_size, (pages, as_served)))
    if not is_redesigned:
        rows = pl.concat([rows, _below_all_content(rows_where(pages, ~is_doubted), noise)])
    # What the home page got too is an error page.
    errors = rows_where(pages, (url == home) & (size * TIMES_A_NOTICE < earliest))["size"]
    rows = rows.filter(count_near(errors, now, WIDE_BAND) == 0, ~is_doubted)
    return found(rows, Evidence.BARE.of())


def _size_for_strangers(noise: _Noise) -> pl.Expr:
    """A page's latest size, unless that was an insider's, was empty, or had noise added.

    Then it is the smallest, if that is far smaller.
    """
    is_noisy = noise.may_be_unpacked(latest, size) | noise.is_a_usual_gap(latest, size)
    says_nothing = pl.col("insider_was_last") | latest.is_null()
    says_nothing |= is_noisy & ~is_near(latest, earliest, WIDE_BAND)
    has_had_less = pl.col("smallest_came_later") & (_lesser > TIMES_THE_SMALLEST * size)
    return pl.when(says_nothing, has_had_less).then(size).otherwise(latest.fill_null(earliest))


def _changed_to_one_size(pages: pl.DataFrame) -> pl.DataFrame:
    """The pages that began with sizes of their own, and have come to share one.

    This holds however many they are, and whatever else has changed.
    """
    has_changed = ~is_near(earliest, now, 2 * BAND)
    counts = sizes.histogram(pages["now"].filter(pages["now"] < sizes.MAX_PAGE_BYTES))
    crowds = [pages.clear()]
    for least, most in sizes.crowded_bands(counts, MIN_CROWD, BAND):
        alike = rows_where(pages, now.is_between(least, most))
        changed = alike.filter(has_changed)
        smaller = counts[:least].sum() / max(counts.sum() - len(alike), 1)
        if len(changed) < max(MIN_CROWD, len(alike) / 2) or smaller > MAX_SHARE_SMALLER:
            continue
        began_alike = changed.select(count_near(changed["earliest_size"], earliest, BAND).max())
        if began_alike.item() <= MAX_SHARE_OF_ONE_SIZE * len(changed):
            had_it = size.is_between(least, most) & pl.col("insider_was_last") & (earliest > most)
            crowds += alike, rows_where(pages, had_it).with_columns(now=size)
    return pl.concat(crowds)


def _below_all_content(pages: pl.DataFrame, noise: _Noise) -> pl.DataFrame:
    """The pages that have shrunk from among the site's content to below nearly all of it."""
    has_shrunk = earliest > TIMES_A_NOTICE * now
    shrunk, others = rows_where(pages, has_shrunk), rows_where(pages, ~has_shrunk)
    if shrunk.is_empty() or len(others) < MIN_PAGES:
        return pages.clear()
    # Forms and endpoints are small too, and crawlers find few of them.
    of_content = _lesser.filter(is_crawled | (is_crawled.sum() < MIN_PAGES))
    floor = others.select(of_content.quantile(DECILE, "higher")).item() / (1 + WIDE_BAND)
    was_unpacked = noise.may_be_unpacked(earliest, now) & (earliest * MARGIN > largest)
    rows = shrunk.filter(now < floor, earliest >= floor, ~was_unpacked)
    rows = rows.filter(~noise.is_a_usual_gap(earliest, now))
    return rows.filter(~is_among(_in_a_lighter_template(shrunk)["row"]))


def _in_a_lighter_template(shrunk: pl.DataFrame) -> pl.DataFrame:
    """The pages that lost as many bytes as many others, which each keep a size of their own."""
    lost = shrunk.select(_lost_bytes).to_series()
    losing_alike = count_near(lost, _lost_bytes, 2 * WIDE_BAND)
    now_alike = count_near(shrunk["now"], now, WIDE_BAND / 2)
    return shrunk.filter(losing_alike > MIN_CROWD, losing_alike > now_alike)
