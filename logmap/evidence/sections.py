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
from logmap.evidence.sizes import WIDE_BAND
from logmap.pages.evidence import CLOSURES, Evidence, is_doubted, shows
from logmap.pages.spelling import page_keys
from logmap.series import rows_where
from logmap.traffic.measures import (
    TIME_STEP,
    latest_size,
    latest_visitor,
    time_of_smallest,
    was_empty,
)

MANY_CLOSED, MIN_SHARE_CLOSED = 10, 0.02
"""So many show that an area has closed, even if most of its pages weren't asked for again."""
USUAL_GAPS = 5
"""An open section seldom goes without strangers for so many times the gap between its hits."""

_OF_A_FRONT = "since", "first_refusal", "undated_until", "notice"
"""When strangers were last let in; when one was first refused by a status; the time by which it had
closed, if `since` may be too early; and the size of its notice."""

folder = pl.col("folder")
_a_stranger_was_last = ~pl.col("insider_was_last")
_shows_a_notice = shows(Evidence.BLANK, Evidence.BARE, Evidence.PASSWORD, Evidence.TWIN)


def judge_closed_areas(logged: Logged, served: pl.DataFrame) -> pl.DataFrame:
    """The evidence against the rest of a section whose front page or crawled pages have closed."""
    denied = refusing(logged, *TURNED_AWAY, Answer.CHALLENGED)
    is_denied = url.is_in(denied["url"].implode()) if len(denied) else pl.lit(False)
    suspects = rows_where(served, is_denied | shows(*CLOSURES) | _shows_a_notice)
    closed = suspects.join(denied, "url", "left").filter((since > last) | shows(*CLOSURES))
    crawled = closed.filter(is_crawled).select("row", url, since.fill_null(last))
    doubts = [_beside_closed(logged, served, crawled)]
    # Without logins, an upper page that refuses has only moved.
    if len(suspects) and served["has_insiders"].any():
        fronts = _closed_by_a_status(logged, closed), _closed_by_a_notice(suspects)
        doubts += [_below_closed(logged, served, each) for each in fronts if len(each)]
    return pl.concat(doubts).unique("row", keep="first")


def _closed_by_a_status(logged: Logged, closed: pl.DataFrame) -> pl.DataFrame:
    """The pages that were public and then refused, with the columns of `_OF_A_FRONT`."""
    # A 404 closes a page only if insiders are still served it.
    closed = closed.join(refusing(logged, Answer.MISSING), "url", "left", suffix="_missing")
    has_refused = shows(Evidence.CLOSED_SINCE)
    closed = closed.with_columns(since.fill_null(pl.when(has_refused).then("since_missing")))
    return closed.filter(since > first, is_crawled | has_refused).with_columns(
        # A stray refusal may have come while strangers were still served it.
        since=pl.max_horizontal(since, pl.when(_a_stranger_was_last).then(last)),
        first_refusal=since,
        undated_until=pl.lit(None, pl.Int64),
        notice=pl.lit(None, pl.Int64),
    )


def _closed_by_a_notice(suspects: pl.DataFrame) -> pl.DataFrame:
    """The same for the pages that had content, and then a notice that is answered 200.

    The smallest answer dates the notice only if it is also the latest. It may have been cut short.
    """
    has_shrunk = (largest > size * (1 + WIDE_BAND)) & (time_of_smallest > first)
    is_blank = was_empty & shows(Evidence.BLANK)
    is_dated = is_near(latest_size, size, WIDE_BAND) & ~is_blank
    return suspects.filter(_shows_a_notice, has_shrunk | is_blank & is_crawled).with_columns(
        since=time_of_smallest + TIME_STEP,
        first_refusal=pl.lit(None, pl.Int64),
        undated_until=pl.when(~is_dated).then(last),
        notice=pl.when(latest_size * (1 + WIDE_BAND) < largest).then(latest_size).otherwise(size),
    )


def _below_closed(logged: Logged, served: pl.DataFrame, fronts: pl.DataFrame) -> pl.DataFrame:
    """The pages below the closed `fronts`, unless a crawler or two strangers last saw some of them.

    One stranger may be a member at a new address.
    """
    fronts = fronts.with_columns(folder=page_keys(fronts["url"], ignore_case=False) + "/")
    fronts = fronts.filter(folder != logged.home, ~url.str.contains("?", literal=True))
    if fronts.is_empty():
        return NOTHING_FOUND
    fronts = fronts.group_by(folder).agg(pl.min(*_OF_A_FRONT), was_crawled=is_crawled.any())
    below = _in_folders(logged, served, fronts["folder"]).join(fronts, "folder")

    gap = ((last.max() - first.min()) // hits.sum()).over(folder)
    patience = pl.max_horizontal(MIN_TIME_CLOSED, USUAL_GAPS * gap)
    is_witness = _a_stranger_was_last & ~is_near(latest_size, pl.col("notice"), WIDE_BAND / 2)
    came_since = is_witness & (last >= pl.max_horizontal(since, pl.col("undated_until") - patience))
    below = below.with_columns(is_witness=is_witness, came_since=came_since)
    has_reopened = (pl.col("came_since") & crawler_was_last(logged)).any()
    has_reopened |= latest_visitor.filter("came_since").n_unique() > 1
    # Anyone can provoke a refusal, so strangers get a day to show that the rest is open. A notice
    # whose size varies is dated too late, so its day may run from the last stranger instead.
    of_a_notice = pl.min_horizontal(since, last.filter("is_witness").max().over(folder))
    waited_from = pl.col("first_refusal").fill_null(of_a_notice)
    has_waited = waited_from + MIN_TIME_CLOSED <= served["last"].max()
    is_unfound = pl.col("was_crawled") & ~is_crawled
    rows = below.filter(~has_reopened.over(folder), has_waited | is_unfound)
    return found(rows, Evidence.BELOW_CLOSED.of())


def _in_folders(logged: Logged, served: pl.DataFrame, folders: pl.Series) -> pl.DataFrame:
    """The undoubted pages below these folders, once for each `folder` that holds them."""
    any_folder = pl.lit(folders).implode()
    rows = served[rows_where(logged.pages, url.str.contains_any(any_folder))["row"]]
    rows = rows.with_columns(folder=url.str.extract_many(any_folder, overlapping=True))
    return rows.explode("folder").filter(url.str.starts_with(folder), url != folder, ~is_doubted)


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
