"""Find what happened to the whole site. An answer says little of one page when all got it."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from logmap.evidence.logged import Logged, first, is_crawled, is_probe, last, url, visitor_count
from logmap.evidence.page_table import Answer, answered
from logmap.pages.answers import DAY
from logmap.traffic.measures import latest_visitor
from logmap.traffic.seen import Seen, has_seen

MIN_PAGES = 5
MIN_PAGES_WITH_HOME = 3
MIN_PAGES_WITHOUT_HOME = 10
MIN_STEADY_REFUSALS = 10
MIN_RECOVERED = 3
MAX_NOTICES = 2
LONGEST_OUTAGE = 7 * DAY
SHORT_OUTAGE = 2 * DAY
PAUSE = DAY // 2
"""Outages that are closer are reported as one."""
MAX_SHARE_OF_STRAYS = 0.1

_has_recovered = pl.col("last_served") > last


class Outage(NamedTuple):
    start: int
    stop: int
    pages: int
    answer: Answer


class Events(NamedTuple):
    refusals: pl.DataFrame
    """Those that still count against their pages."""
    outages: list[Outage]
    blocked_pages: int
    """How many pages were refused only to bots or to one visitor that the server blocks."""
    moved_at: int | None
    """Since when the site has redirected."""


def find_events(logged: Logged) -> Events:
    refusals = logged.refusals.with_row_index("refusal")
    served = logged.among(refusals["url"]).select(
        url, first_served=first, last_served=last, was_crawled=is_crawled
    )
    # Only a page that was there can have gone.
    losses = refusals.join(served, "url").filter(
        logged.is_page, ~is_probe, last > pl.col("first_served")
    )
    blocks = pl.concat([_blocked_bots(losses, logged), _blocked_visitors(losses, logged)])
    losses = losses.join(blocks, "refusal", "anti")
    refusals = refusals.join(blocks, "refusal", "anti")

    outages: list[pl.DataFrame] = []
    for rows in _outages(losses, logged):
        start = rows.select(pl.min("began")).item()
        outages.append(_in_full(rows, losses, logged))
        # What a page answered before the outage still counts.
        is_then = pl.col("refusal").is_in(rows["refusal"].implode())
        refusals = refusals.filter(~is_then | (first < start - SHORT_OUTAGE)).with_columns(
            last=pl.when(is_then).then(first).otherwise(last),
            requests=pl.when(is_then).then(1).otherwise("requests"),
        )
    moved_at = _time_of_move(losses, logged)
    return Events(refusals.drop("refusal"), _joined(outages), blocks["url"].n_unique(), moved_at)


def _in_full(outage: pl.DataFrame, losses: pl.DataFrame, logged: Logged) -> pl.DataFrame:
    """An outage's refusals, and those of the pages that failed alike from before until after it.

    Outages are found by the day. Only a long one's busiest pages show how long it was.
    """
    start, stop = outage.select(pl.min("began"), last.max()).row(0)
    is_alike = pl.col("answer").is_in(outage["answer"].implode())
    around = losses.filter(is_alike, first < start, last > stop).with_columns(began=first)
    if around["url"].n_unique() < MIN_PAGES_WITH_HOME:
        return outage
    start, stop = around.select(first.min(), last.max()).row(0)
    meanwhile = _served_times(logged.pages.filter(~is_probe)).is_between(start, stop).sum()
    within = losses.filter(is_alike, first >= start, last <= stop).with_columns(began=first)
    is_one = meanwhile <= MAX_SHARE_OF_STRAYS * len(within)
    return pl.concat([outage, within]) if is_one else outage


def _joined(outages: list[pl.DataFrame]) -> list[Outage]:
    """The outages, with those that follow each other closely as one."""
    if not outages:
        return []
    began, stop = pl.col("began"), pl.col("stop")
    rows = pl.concat(each.with_columns(stop=last.max()) for each in outages).sort(began)
    is_new = (began > stop.cum_max().shift() + PAUSE).fill_null(True)
    found = rows.group_by(outage=is_new.cum_sum(), maintain_order=True).agg(
        began.min(), stop.max(), url.n_unique(), pl.col("answer").mode().sort().first()
    )
    return [
        Outage(start, end, pages, Answer(answer)) for _, start, end, pages, answer in found.rows()
    ]


def _served_times(pages: pl.DataFrame) -> pl.Series:
    return pl.concat([pages["first"], pages["last"]])


def _blocked_bots(losses: pl.DataFrame, logged: Logged) -> pl.DataFrame:
    """The 403s that only bots got, if they got them from many pages or from the home page."""
    refused = losses.filter(answered(Answer.FORBIDDEN), ~has_seen(Seen.PERSON))
    at_home = refused.filter(url == logged.home, _has_recovered)["requests"].sum()
    is_slight = ~has_seen(Seen.SEARCH_CRAWLER) | (pl.col("requests") == 1)
    is_stray = is_slight & (at_home >= MIN_RECOVERED)
    # Pages that have closed refuse search crawlers too, and then nobody else may have asked.
    of_search = refused.filter(has_seen(Seen.SEARCH_CRAWLER))
    if of_search.select(_has_recovered.sum() * 2 < pl.len()).item():
        refused = refused.filter(~has_seen(Seen.SEARCH_CRAWLER) | is_stray)
    is_block = refused["url"].n_unique() >= MIN_PAGES
    return refused.filter((is_stray | is_block) & logged.has_agents)


def _blocked_visitors(losses: pl.DataFrame, logged: Logged) -> pl.DataFrame:
    """The 403s and 301s that one address alone got from many pages: it is banned, or used http."""
    own = losses.filter(answered(Answer.FORBIDDEN, Answer.MOVED), ~has_seen(Seen.SEARCH_CRAWLER))
    own = own.filter(visitor_count == 1)
    own = own.filter(url.n_unique().over(latest_visitor, "answer") >= MIN_PAGES)
    can_tell = len(own) and logged.pages.select(latest_visitor.n_unique()).item() > MIN_PAGES
    return own if can_tell else own.clear()


def _outages(losses: pl.DataFrame, logged: Logged) -> Iterator[pl.DataFrame]:
    """Each outage's refusals, with when they `began`: many pages failed, and none was served."""
    if losses.is_empty():
        return
    pages = logged.pages.filter(~is_probe)
    served_times = _served_times(pages)
    if len(ongoing := _ongoing_outage(losses, pages, logged.home)):
        yield ongoing

    brief = losses.join(ongoing, "refusal", "anti").filter(last - first < SHORT_OUTAGE)
    days = brief.with_columns(day=last // DAY).filter(url.n_unique().over("day") >= MIN_PAGES)
    for rows in days.sort("day").partition_by("day", include_key=False):
        start, stop = rows.select(last.quantile(0.1), stop=last.quantile(0.9)).row(0)
        meanwhile = served_times.is_between(start, stop).sum()
        # Pages for members redirect any day, and then serve a member again.
        is_telling = pl.col("was_crawled") | ~answered(Answer.DIVERTED) | (not logged.has_crawlers)
        recovered = rows.filter(_has_recovered, is_telling)["url"]
        is_over = recovered.n_unique() >= MIN_RECOVERED or logged.home in recovered
        if is_over and meanwhile <= MAX_SHARE_OF_STRAYS * len(rows):
            yield rows.with_columns(began=last)


def _ongoing_outage(losses: pl.DataFrame, pages: pl.DataFrame, home: str) -> pl.DataFrame:
    """The refusals since the site last served, if they are many. After a week, only the 5xx."""
    # A notice or a login form, to which all else redirects, may be served meanwhile.
    notices = MAX_NOTICES if len(pages) >= MIN_PAGES_WITHOUT_HOME else 0
    failures = losses.clear()
    for since in pages["last"].top_k(notices + 1).unique().sort():
        began = pl.when(first > since).then(first).otherwise(last)
        rows = losses.filter(last > since, ~_has_recovered).with_columns(began=began)
        count, has_home = rows["url"].n_unique(), home in rows["url"]
        enough = MIN_PAGES_WITH_HOME if has_home else max(MIN_PAGES_WITHOUT_HOME, len(pages) // 2)
        at_home = rows.filter(url == home, first > since)["requests"].sum()
        if count >= enough or at_home >= MIN_STEADY_REFUSALS:
            if _span(rows, since) < LONGEST_OUTAGE:
                return rows
            failures = rows.filter(answered(Answer.FAILED))
    return failures


def _span(rows: pl.DataFrame, since: int) -> int:
    """How long these refusals went on, after `since`."""
    is_steady = pl.col("requests") * ((last - since) / (last - first)) >= MIN_STEADY_REFUSALS
    start = pl.when(first > since).then(first).when(is_steady).then(since).otherwise(last)
    return int(rows.select(last.max() - start.min()).item() or 0)


def _time_of_move(losses: pl.DataFrame, logged: Logged) -> int | None:
    """When the home page was last served, if it has redirected since, and so has all else."""
    moves = losses.filter(answered(Answer.MOVED))
    home = moves.filter(url == logged.home)
    if home.is_empty():
        return None
    since = home.select(pl.max("last_served")).item()
    if _span(moves.filter(last > since), since) < LONGEST_OUTAGE:
        return None
    still_served = logged.pages.filter(~is_probe, last > since + DAY)
    moved = moves.filter(last > since, ~_has_recovered)["url"].n_unique()
    return int(since) if len(still_served) <= MAX_SHARE_OF_STRAYS * moved else None
