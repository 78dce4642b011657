"""Find the pages that were public and have been closed, though members are still served them."""

import polars as pl

from logmap.evidence.areas import MIN_CLOSED_PAGES, in_areas_of
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    first,
    found,
    hits,
    insiders,
    is_among,
    is_crawled,
    last,
    strangers,
    url,
    visitor_count,
)
from logmap.evidence.page_table import TURNED_AWAY, Answer, answered
from logmap.pages.answers import DAY
from logmap.pages.evidence import CLOSURES, MANY_VISITORS, Evidence, is_doubted, shows
from logmap.pages.spelling import page_keys
from logmap.series import rows_where
from logmap.traffic.measures import latest_visitor

HITS_TO_A_STRAY_REFUSAL = 20
HITS_TO_A_REFUSAL = 3
MIN_TIME_CLOSED = DAY
MAX_SHARE_REFUSING = 0.1
MANY_CLOSED, MIN_SHARE_CLOSED = 10, 0.02
"""So many show that an area has closed, even if most of its pages weren't asked for again."""

since, until, refusals = pl.col("since"), pl.col("until"), pl.col("refusals")
folder = pl.col("folder")
_a_stranger_came_since = (last >= since.min()) & ~pl.col("insider_was_last")
_hits_since = hits * ((last - since) / (last - first))
_is_stray = (_hits_since > HITS_TO_A_STRAY_REFUSAL * refusals) & (strangers > insiders)
_still_refuses = (
    (pl.col("refused") >= MANY_VISITORS)
    & (until - since >= MIN_TIME_CLOSED)
    & (last > since)
    & (last - until < until - since)
    & (_hits_since < HITS_TO_A_REFUSAL * refusals)
)
"""It has refused for longer than it has been served again, perhaps to a member at a new address."""


def has_closed(logged: Logged, rows: pl.DataFrame, can_tell: bool) -> pl.Expr:
    """Whether a page began to refuse after it was first served, and has not opened again.

    It still refuses or, where the logs `can_tell` visitors apart, an insider saw it last.
    """
    is_closed, insider_was_last = pl.lit(False), pl.col("insider_was_last") & can_tell
    crawled = rows.select((is_crawled & ~insider_was_last).sum()).item()
    for answers in ((Answer.MISSING,), TURNED_AWAY):
        refusing = _refusing(
            logged,
            *answers,
            until=last.max(),
            refusals=pl.sum("requests"),
            refused=visitor_count.max() if can_tell else pl.sum("requests"),
        )
        pages = rows_where(rows, url.is_in(refusing["url"].implode())).join(refusing, "url")
        pages = pages.filter(since > first)
        # Where many pages refuse now and then, it shows nothing.
        strays = pages.filter(~insider_was_last & (is_crawled | can_tell), last > since)
        if len(strays) <= MAX_SHARE_REFUSING * crawled + 1:
            closed = pages.filter(insider_was_last & ~_is_stray | _still_refuses)
            if can_tell and len(closed):
                closed = closed.filter(insider_was_last | ~_crawler_was_last(logged))
            is_closed |= is_among(closed["row"])
    return is_closed


def judge_closed_areas(logged: Logged, served: pl.DataFrame) -> pl.DataFrame:
    """The evidence against the rest of a section whose front page or crawled pages have closed."""
    denied = _refusing(logged, *TURNED_AWAY, Answer.CHALLENGED)
    is_denied = url.is_in(denied["url"].implode()) if len(denied) else pl.lit(False)
    closed = (
        rows_where(served, is_denied | shows(*CLOSURES))
        .join(denied, "url", "left")
        .filter((since > last) | shows(*CLOSURES))
    )
    crawled = closed.filter(is_crawled).select("row", url, since.fill_null(last))
    doubts = _beside_closed(logged, served, crawled), _below_closed(logged, served, closed)
    return pl.concat(doubts).unique("row", keep="first")


def _refusing(logged: Logged, *answers: Answer, **measures: pl.Expr) -> pl.DataFrame:
    """Each `url` that gave such answers, `since` when, and any other `measures` of them."""
    refusals = logged.refusals.filter(answered(*answers))
    return refusals.group_by(url).agg(since=first.min(), **measures)


def _closed_folders(logged: Logged, closed: pl.DataFrame) -> pl.DataFrame:
    """The `folder` below each page that was public and then refused, and `since` when."""
    # A 404 closes a page only if insiders are still served it.
    closed = closed.join(_refusing(logged, Answer.MISSING), "url", "left", suffix="_missing")
    has_refused = shows(Evidence.CLOSED_SINCE)
    closed = closed.with_columns(since.fill_null(pl.when(has_refused).then("since_missing")))
    closed = closed.filter(since > first, is_crawled | has_refused)
    closed = closed.with_columns(folder=page_keys(closed["url"], ignore_case=False) + "/")
    closed = closed.filter(folder != logged.home, ~url.str.contains("?", literal=True))
    # A stray refusal may have come while strangers were still served it.
    closing = pl.max_horizontal(since, pl.when(~pl.col("insider_was_last")).then(last))
    return closed.group_by(folder).agg(
        closing.min(), first_refusal=since.min(), was_crawled=is_crawled.any()
    )


def _below_closed(logged: Logged, served: pl.DataFrame, closed: pl.DataFrame) -> pl.DataFrame:
    """The pages below a `closed` one, unless a crawler or two strangers last saw some of them.

    One stranger may be a member at a new address. Without logins, the upper page has only moved.
    """
    if closed.is_empty() or not served["has_insiders"].any():
        return NOTHING_FOUND
    fronts = _closed_folders(logged, closed)
    if fronts.is_empty():
        return NOTHING_FOUND
    folders = pl.lit(fronts["folder"]).implode()
    below = served[rows_where(logged.pages, url.str.contains_any(folders))["row"]]
    below = below.with_columns(folder=url.str.extract_many(folders, overlapping=True))
    below = below.explode("folder").filter(url.str.starts_with(folder), url != folder, ~is_doubted)
    has_reopened = (_a_stranger_came_since & _crawler_was_last(logged)).any()
    has_reopened |= latest_visitor.filter(_a_stranger_came_since).n_unique() > 1
    # Anyone can provoke a refusal, so strangers get a day to show that the rest is open.
    has_waited = pl.col("first_refusal") + MIN_TIME_CLOSED <= served["last"].max()
    is_unfound = pl.col("was_crawled") & ~is_crawled
    rows = below.join(fronts, "folder").filter(~has_reopened.over(folder), has_waited | is_unfound)
    return found(rows, Evidence.BELOW_CLOSED.of())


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
    is_served_since = is_open & _a_stranger_came_since
    is_shut = (count >= is_open.sum().clip(MIN_CLOSED_PAGES, MANY_CLOSED)) & ~is_served_since.any()
    rows = rows.with_columns(count=count.over("area")).filter(is_open, is_shut.over("area"))
    rows = rows.sort("count").unique("row", keep="last")
    return found(rows, Evidence.CLOSED_TOGETHER.of(pl.col("count")))


def _crawler_was_last(logged: Logged) -> pl.Expr:
    """Whether a page was last served to an address that is known as a crawler's."""
    return latest_visitor.is_in(logged.crawlers.implode())
