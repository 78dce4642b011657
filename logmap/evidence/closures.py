"""Find the pages that were public and have been closed, though members are still served them."""

import polars as pl

from logmap.evidence.logged import (
    Logged,
    first,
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
from logmap.pages.evidence import MANY_VISITORS
from logmap.series import rows_where
from logmap.traffic.measures import latest_visitor

HITS_TO_A_STRAY_REFUSAL = 20
HITS_TO_A_REFUSAL = 3
MIN_TIME_CLOSED = DAY
MAX_SHARE_REFUSING = 0.1

since, until, refusals = pl.col("since"), pl.col("until"), pl.col("refusals")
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
        answering = refusing(
            logged,
            *answers,
            until=last.max(),
            refusals=pl.sum("requests"),
            refused=visitor_count.max() if can_tell else pl.sum("requests"),
        )
        pages = rows_where(rows, url.is_in(answering["url"].implode())).join(answering, "url")
        pages = pages.filter(since > first)
        # Where many pages refuse now and then, it shows nothing.
        strays = pages.filter(~insider_was_last & (is_crawled | can_tell), last > since)
        if len(strays) <= MAX_SHARE_REFUSING * crawled + 1:
            closed = pages.filter(insider_was_last & ~_is_stray | _still_refuses)
            if can_tell and len(closed):
                closed = closed.filter(insider_was_last | ~crawler_was_last(logged))
            is_closed |= is_among(closed["row"])
    return is_closed


def refusing(logged: Logged, *answers: Answer, **measures: pl.Expr) -> pl.DataFrame:
    """Each `url` that gave such answers, `since` when, and any other `measures` of them."""
    refusals = logged.refusals.filter(answered(*answers))
    return refusals.group_by(url).agg(since=first.min(), **measures)


def crawler_was_last(logged: Logged) -> pl.Expr:
    """Whether a page was last served to an address that is known as a crawler's."""
    return latest_visitor.is_in(logged.crawlers.implode())
