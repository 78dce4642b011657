"""Find what gives a reader nothing: an empty answer, a cron job's URL or a form's target."""

import polars as pl

from logmap.evidence.courtesy import COURTESY_PAGE
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    hits,
    is_among,
    is_crawled,
    is_linked,
    is_uncrawled,
    largest,
    size,
    url,
    visitor_count,
)
from logmap.pages.evidence import Evidence
from logmap.series import rows_where, with_computed
from logmap.traffic.measures import latest_size, was_empty
from logmap.traffic.seen import Seen, has_seen

HITS_OF_A_PROGRAM = 10
ADDRESSES_OF_A_PROGRAM = 2
HITS_OF_A_MONITOR = 100
"""It polls from many addresses, and may have a password."""
NO_PAGE_BYTES = 150
FRAGMENT_BYTES = 400
TIMES_A_FRAGMENT = 3
STUB_BYTES, TIMES_A_STUB = 900, 15
MAX_REFUSAL_BYTES = 600
TIMES_A_REFUSAL = 10
MIN_BLANK_PAGES = 2
MIN_SHARE_BLANK = 0.7

_is_a_line = (size < MAX_REFUSAL_BYTES) & (size * TIMES_A_REFUSAL < largest)


def judge_endpoints(logged: Logged) -> pl.DataFrame:
    is_empty = (largest == 0) | (largest < NO_PAGE_BYTES) & (
        largest.quantile(0.8) > 10 * NO_PAGE_BYTES
    )
    # A frame or a form's reply has a line or two. So has an app's shell, but then so has its home.
    at_home = size.filter(url == logged.home).min()
    is_a_fragment = (largest < FRAGMENT_BYTES) & (largest * TIMES_A_FRAGMENT < at_home)
    # A stub that only sends the browser on lacks the site's template.
    usual = logged.sample.filter(logged.is_page, is_crawled).select(size.median()).item() or 0
    is_a_stub = (largest < STUB_BYTES) & (largest * TIMES_A_STUB < at_home)
    is_a_stub &= (largest * TIMES_A_FRAGMENT < usual) & ~is_among(
        logged.named(COURTESY_PAGE)["row"]
    )
    is_empty |= (is_a_fragment | is_a_stub).fill_null(False)
    is_empty &= logged.sizes_vary
    has_readers = has_seen(~Seen.LINK)
    is_polled = (hits >= HITS_OF_A_PROGRAM) & ~has_readers & (has_readers.mean() > 0.5)
    rows = rows_where(
        with_computed(logged.served, is_empty=is_empty), pl.col("is_empty") | is_polled
    )
    is_one_program = (visitor_count <= ADDRESSES_OF_A_PROGRAM) | (hits >= HITS_OF_A_MONITOR)
    rows = rows.filter(pl.col("is_empty") | is_one_program)
    evidence = pl.when("is_empty").then(Evidence.EMPTY.of()).otherwise(Evidence.PROGRAM.of())
    return found(rows, evidence)


def judge_form_targets(logged: Logged, writes: pl.DataFrame) -> pl.DataFrame:
    """The evidence against URLs that are mostly posted to, and that no link or crawler led to."""
    posts = writes.group_by(url="path").agg(posts=pl.sum("requests"))
    rows = logged.among(posts["url"]).join(posts, "url")
    rows = rows.filter(pl.col("posts") > hits, is_uncrawled, ~is_linked)
    return found(rows.filter(len(rows) > 0 and logged.has_links), Evidence.FORM_TARGET.of())


def judge_blank_refusals(logged: Logged, witnessed: pl.DataFrame) -> pl.DataFrame:
    """The evidence against pages that show insiders their content, and others a line or nothing.

    Visitors who leave early get nothing too, but then a stranger is usually served the page next.
    """
    if not witnessed["has_insiders"].any():
        return NOTHING_FOUND
    rows = (
        witnessed.lazy()
        .filter(was_empty & (largest > 0) | _is_a_line)
        .collect()
        .filter(logged.is_page)
    )
    # Where insiders mostly get nothing too, the server has stopped logging sizes.
    for_insiders = latest_size.filter("insider_was_last")
    is_unlogged = (for_insiders.len() >= MIN_BLANK_PAGES) & ((for_insiders == 0).mean() > 0.5)
    rows = rows.filter(_is_a_line | ~is_unlogged)
    is_still_so = pl.col("insider_was_last") | (latest_size < MAX_REFUSAL_BYTES)
    is_closed = pl.col("has_insiders") & is_still_so
    are_most = is_closed.sum() >= pl.max_horizontal(MIN_BLANK_PAGES, MIN_SHARE_BLANK * pl.len())
    return found(rows.filter(is_closed, _is_a_line | are_most), Evidence.BLANK.of())


def past_an_error(witnessed: pl.DataFrame, home: str) -> pl.DataFrame:
    """The pages that once answered with a line, and were last served in full to a stranger.

    That line was an error message and no refusal, if the home page is among them.
    """
    is_whole_again = (latest_size > size * TIMES_A_REFUSAL) & ~pl.col("insider_was_last")
    rows = rows_where(witnessed, _is_a_line & is_whole_again & ~pl.col("most_are_insiders"))
    return rows if rows.select((url == home).any()).item() else rows.clear()
