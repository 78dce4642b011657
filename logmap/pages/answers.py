"""Tell from a page's answers over time whether it is gone, has moved or is closed."""

import polars as pl

from logmap.pages import presence
from logmap.pages.evidence import Evidence, shows
from logmap.pages.frame import SERVED_ANSWERS

DAY = 86_400 * 1_000_000
MOVES_WHERE_LIVE_PAGES_REDIRECT = 3
MOVES_AFTER_MIXED_ONES = 10
LONG_TIME = 7 * DAY
MIN_DENIALS = 2
MIN_SHARE_DENIED = 0.1
TIMES_THE_SITES_SHARE = 3
REQUESTS_OF_A_BUSY_PAGE = 10
DENIALS_TO_A_SLIP = 50
"""A page that refuses so often for each of its few hits was served by mistake."""

answer = pl.col("answer")
is_live = answer.is_in(SERVED_ANSWERS).fill_null(False)
"""Served to logmap just now, without cookies, whatever the logs say."""

_last_served, _last_missing = pl.col("last_served"), pl.col("last_missing")
_first_moved = pl.col("first_moved")

is_gone = (answer == "gone") | (
    presence.is_gone(
        first_failed=pl.col("first_missing"), last_failed=_last_missing, last_served=_last_served
    )
    & (_last_missing >= pl.col("file_time").fill_null(0))
    & ~is_live
)


def _has_long_refused(count: pl.Expr, first: pl.Expr, last: pl.Expr, at_least: int) -> pl.Expr:
    """Whether so many refusals came since the page was last served, if they were spread evenly."""
    since = last - _last_served
    return (since >= LONG_TIME) & (count * (since / (last - first)) >= at_least)


_live_pages_redirect = (_first_moved <= _last_served).any()


def has_moved(is_home: pl.Expr) -> pl.Expr:
    """Redirected ever since it was last served. The home page must have been for a long time."""
    moves, last_moved = pl.col("moves"), pl.col("last_moved")
    is_plain = (_first_moved > _last_served.fill_null(0)) & (
        ~_live_pages_redirect | (moves >= MOVES_WHERE_LIVE_PAGES_REDIRECT)
    )
    is_recent = (last_moved - _first_moved < LONG_TIME) & _last_served.is_not_null()
    is_lasting = (_first_moved <= _last_served) & _has_long_refused(
        moves, _first_moved, last_moved, MOVES_AFTER_MIXED_ONES
    )
    return (answer == "moved") | ~is_live & (is_plain & ~(is_home & is_recent) | is_lasting)


def is_denied(is_home: pl.Expr) -> pl.Expr:
    """Refused ever since it was last served, or far more often than the site's typical page."""
    denials = pl.col("denials")
    requests = denials + pl.col("hits")
    share = denials / requests
    is_busy = pl.col("served") & (requests >= REQUESTS_OF_A_BUSY_PAGE)
    # With few busy pages, the private ones could be most of them.
    typical = pl.when(is_busy.sum() >= 3).then(share.filter(is_busy).quantile(0.25)).otherwise(0)
    expected = typical * requests
    is_crawled = shows(Evidence.SEARCH_CRAWLER, Evidence.CRAWLER)
    is_often = (
        ~is_crawled
        & (share >= MIN_SHARE_DENIED)
        & (share >= TIMES_THE_SITES_SHARE * typical)
        & (denials > expected + 3 * expected.sqrt())
    )
    has_closed = (pl.col("first_denied") > _last_served) & (typical < MIN_SHARE_DENIED)
    has_long_refused = _has_long_refused(
        denials, pl.col("first_denied"), pl.col("last_denied"), MIN_DENIALS
    )
    # A home page often sends visitors on, to their language or to https.
    hits = pl.col("hits")
    is_a_slip = (hits < REQUESTS_OF_A_BUSY_PAGE) & (denials >= DENIALS_TO_A_SLIP * (hits + 1))
    is_shut = (is_often | has_closed) & ~is_home | has_long_refused | is_a_slip
    may_close = ~pl.col("static_file") | pl.col("script_file")
    is_closed = may_close & is_shut | _last_served.is_null() & ~is_home
    # Where crawled pages seldom refuse and then serve again, one refusal is no accident.
    strays = (is_crawled & (pl.col("first_denied") <= _last_served)).sum()
    one_is_enough = pl.col("refused_a_reader") & (strays < MIN_SHARE_DENIED * is_crawled.sum())
    is_enough = (denials >= MIN_DENIALS) | one_is_enough & has_closed
    return is_enough & is_closed & ~is_live


def with_current_answers(pages: pl.DataFrame) -> pl.DataFrame:
    """Drop each remembered `answer` that the logs contradict since, and mark it `is_overruled`.

    One refusal outweighs a served page. A refusal gives way only to a stranger's visit.
    """
    last_moved, logged_until = pl.col("last_moved"), pl.col("logged_until")
    last_refused = pl.max_horizontal(
        _last_missing, "last_denied", pl.when(last_moved > _last_served).then(last_moved)
    )
    is_overruled = (
        pl.when(is_live)
        .then(last_refused > pl.coalesce(logged_until, "fetched_at"))
        .when(answer != "failed")
        .then(pl.col("last_public") > pl.max_horizontal(logged_until, "fetched_at"))
        .fill_null(False)
    )
    return pages.with_columns(
        pl.when(~is_overruled).then(answer),
        is_overruled=is_overruled,
        last_logged=pl.max_horizontal(_last_served, last_refused, last_moved),
    )
