"""Find the pages that have closed along with their section, though nobody was refused them."""

import polars as pl

from logmap.evidence.areas import MIN_CLOSED_PAGES, in_areas_of
from logmap.evidence.closures import MIN_TIME_CLOSED, crawler_was_last, refusing, since
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    first,
    found,
    hits,
    is_crawled,
    is_near,
    largest,
    last,
    size,
    url,
)
from logmap.evidence.page_table import TURNED_AWAY, Answer
from logmap.evidence.sizes import BAND, WIDE_BAND
from logmap.pages.evidence import CLOSURES, Evidence, is_doubted, shows
from logmap.pages.spelling import page_keys
from logmap.series import rows_where
from logmap.traffic.measures import (
    TIME_STEP,
    earliest_size,
    latest_size,
    latest_visitor,
    time_of_smallest,
    was_empty,
)

MANY_CLOSED, MIN_SHARE_CLOSED = 10, 0.02
"""So many show that an area has closed, even if most of its pages weren't asked for again."""
USUAL_GAPS = 5
"""An open section seldom goes without strangers for so many times the gap between its hits."""
USUAL_GROWTH = 0.15

folder = pl.col("folder")
_a_stranger_was_last = ~pl.col("insider_was_last")
_shows_a_notice = shows(Evidence.BLANK, Evidence.BARE, Evidence.PASSWORD, Evidence.TWIN)


def judge_closed_areas(logged: Logged, served: pl.DataFrame, has_logins: bool) -> pl.DataFrame:
    """The evidence against the rest of a section whose front page or crawled pages have closed."""
    denied = refusing(logged, *TURNED_AWAY, Answer.CHALLENGED)
    is_denied = url.is_in(denied["url"].implode()) if len(denied) else pl.lit(False)
    suspects = rows_where(served, is_denied | shows(*CLOSURES) | _shows_a_notice)
    closed = suspects.join(denied, "url", "left").filter((since > last) | shows(*CLOSURES))
    crawled = closed.filter(is_crawled).select("row", url, since.fill_null(last))
    doubts = [_beside_closed(logged, served, crawled)]
    # Without logins, an upper page that refuses has only moved.
    if len(suspects) and has_logins:
        doubts += _below_refusals(logged, served, closed), _below_notices(logged, served, suspects)
    return pl.concat(doubts).unique("row", keep="first")


def _below_refusals(logged: Logged, served: pl.DataFrame, closed: pl.DataFrame) -> pl.DataFrame:
    """The evidence against the pages below one that was public, and then refused by a status."""
    # A 404 closes a page only if insiders are still served it.
    closed = closed.join(refusing(logged, Answer.MISSING), "url", "left", suffix="_missing")
    has_refused = shows(Evidence.CLOSED_SINCE)
    closed = closed.with_columns(since.fill_null(pl.when(has_refused).then("since_missing")))
    fronts = closed.filter(since > first, is_crawled | has_refused)
    if fronts.is_empty():
        return NOTHING_FOUND
    # A stray refusal may have come while strangers were still served it.
    closing = pl.max_horizontal(since, pl.when(_a_stranger_was_last).then(last))
    below = _below(logged, served, fronts, since=closing.min(), first_sign=since.min())
    return _unless_open(logged, below, came_since=_a_stranger_was_last & (last >= since))


def _below_notices(logged: Logged, served: pl.DataFrame, suspects: pl.DataFrame) -> pl.DataFrame:
    """The evidence against the pages below one that had content, and then a notice with a 200.

    The notice is taken to date from the page's smallest answer. That may be wrong either way, so a
    stranger must also have come `lately`, and the wait may begin with the last witness instead.
    """
    has_shrunk = (largest > size * (1 + WIDE_BAND)) & (time_of_smallest > first)
    is_blank = was_empty & shows(Evidence.BLANK) & is_crawled
    fronts = suspects.filter(_shows_a_notice, has_shrunk | is_blank)
    if fronts.is_empty():
        return NOTHING_FOUND
    dated = time_of_smallest.min() + TIME_STEP
    below = _below(logged, served, fronts, since=dated, until=last.max(), notice=size.min())

    # Any other size may be the notice without compression.
    had_content = is_near(latest_size, earliest_size.fill_null(size), USUAL_GROWTH)
    is_witness = _a_stranger_was_last & had_content & ~is_near(size, pl.col("notice"), BAND)
    usual_gap = ((last.max() - first.min()) // hits.sum()).over(folder)
    lately = pl.col("until") - pl.max_horizontal(MIN_TIME_CLOSED, USUAL_GAPS * usual_gap)
    last_witness = last.filter(is_witness).max().over(folder)
    below = below.with_columns(first_sign=pl.min_horizontal(since, last_witness))
    return _unless_open(logged, below, is_witness & (last >= pl.max_horizontal(since, lately)))


def _unless_open(logged: Logged, below: pl.DataFrame, came_since: pl.Expr) -> pl.DataFrame:
    """The evidence against the pages of each `folder`, unless a crawler or two strangers came.

    One stranger may be a member at a new address.
    """
    below = below.with_columns(came_since=came_since)
    is_open = (pl.col("came_since") & crawler_was_last(logged)).any()
    is_open |= latest_visitor.filter("came_since").n_unique() > 1
    # Anyone can provoke a refusal, so crawled pages get a day from the `first_sign` of one.
    has_waited = pl.col("first_sign") + MIN_TIME_CLOSED <= logged.served["last"].max()
    escaped_crawlers = pl.col("front_was_crawled") & ~is_crawled
    rows = below.filter(~is_open.over(folder), has_waited | escaped_crawlers)
    return found(rows, Evidence.BELOW_CLOSED.of())


def _below(
    logged: Logged, served: pl.DataFrame, fronts: pl.DataFrame, **facts: pl.Expr
) -> pl.DataFrame:
    """The undoubted pages in the `folder` of each front page, with these facts of its spellings."""
    fronts = fronts.with_columns(folder=page_keys(fronts["url"], ignore_case=False) + "/")
    fronts = fronts.filter(folder != logged.home, ~url.str.contains("?", literal=True))
    fronts = fronts.group_by(folder).agg(**facts, front_was_crawled=is_crawled.any())
    folders = pl.lit(fronts["folder"]).implode()
    pages = logged.pages if len(fronts) else logged.pages.clear()
    rows = served[rows_where(pages, url.str.contains_any(folders))["row"]]
    rows = rows.with_columns(folder=url.str.extract_many(folders, overlapping=True))
    rows = rows.explode("folder").filter(url.str.starts_with(folder), url != folder, ~is_doubted)
    return rows.join(fronts, "folder")


def _beside_closed(logged: Logged, served: pl.DataFrame, closed: pl.DataFrame) -> pl.DataFrame:
    """The rest of a folder or a script that has several of the `closed` pages.

    One that was last served to a stranger, after the first of them closed, shows that it is open.
    """
    if len(closed) < MIN_CLOSED_PAGES:
        return NOTHING_FOUND
    pages = logged.pages.select("row", url)
    rows = in_areas_of(closed, pages, MIN_SHARE_CLOSED, at_least=MIN_CLOSED_PAGES)
    rows = served[rows["row"]].with_columns(rows["area"]).join(closed.drop("url"), "row", "left")
    is_open, count = since.is_null() & ~is_doubted, since.count()
    is_served_since = is_open & (last >= since.min()) & _a_stranger_was_last
    is_shut = (count >= is_open.sum().clip(MIN_CLOSED_PAGES, MANY_CLOSED)) & ~is_served_since.any()
    rows = rows.with_columns(count=count.over("area")).filter(is_open, is_shut.over("area"))
    rows = rows.sort("count").unique("row", keep="last")
    return found(rows, Evidence.CLOSED_TOGETHER.of(pl.col("count")))
