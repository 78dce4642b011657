"""Find pages that were served in the period, and have only failed since."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from logmap.config.findings import FindingKind
from logmap.report.findings.errors import failed_urls
from logmap.report.findings.finding import (
    DAY,
    HOUR,
    MAX_EXAMPLES,
    Finding,
    counted,
    moment,
    place,
    quoted,
)
from logmap.report.panels.content import is_asset_or_robots, with_urls
from logmap.report.public import looks_public
from logmap.report.tables import SERVED, URLS
from logmap.report.view import Gathered, Partition, View
from logmap.traffic.agents import Kind
from logmap.traffic.columns import section_of

CANDIDATES = 20
MIN_SERVED = 5
MIN_FAILED = 10
"""Requests of people and crawlers, for all the pages that broke together."""
MIN_BROKEN_FOR = 2 * HOUR
MIN_FAILING_HOURS = 4
"""A page with 5xx at fewer hours of the day may have met only a spike or a nightly job."""

outcome, requests, url = pl.col("outcome"), pl.col("requests"), pl.col("url")
first, last, last_served = pl.col("first"), pl.col("last"), pl.col("last_served")

# A 410 says that the page was removed on purpose.
_is_failure = ((outcome == 404) | (outcome // 100 == 5)) & pl.col("is_plain")


def _failing(partition: Partition) -> pl.DataFrame:
    """Return the pages that have failed since they were last served, and don't redirect now."""
    rows = partition.shared(with_urls)
    rows = rows.filter(url.is_in(rows.filter(_is_failure)["url"].implode()))
    is_served, is_moved = (outcome == SERVED) & pl.col("is_plain"), outcome // 100 == 3
    pages = rows.group_by("url").agg(
        pl.first("path"),
        served=(requests * is_served).sum(),
        last_served=pl.when(is_served).then(last).max(),
        last_failed=pl.when(_is_failure).then(last).max(),
        first_moved=pl.when(is_moved).then(first).min(),
        last_moved=pl.when(is_moved | (outcome == 410)).then(last).max(),
    )
    failed = pl.col("last_failed")
    is_mended = (pl.col("first_moved") > failed) | (pl.col("last_moved") > failed + DAY)
    return pages.filter(failed > last_served, ~is_mended.fill_null(False), ~is_asset_or_robots(url))


FAILING = Gathered(URLS, _failing)


def broken_pages(view: View, spikes: list[Finding]) -> list[Finding]:
    """Return the findings of broken pages, and those of the `spikes` that they don't explain."""
    found = []
    for finding, urls in _breakages(view):
        explained = [each for each in spikes if _explains(view, finding, urls, each)]
        # A finding has room for one more kind, and an alarm for 5xx must not be lost.
        kinds = sorted({each.kind for each in explained}, reverse=True)
        found.append(finding._replace(also=kinds[0]) if kinds else finding)
        spikes = [each for each in spikes if each not in explained]
    return [*spikes, *found]


def _explains(view: View, broken: Finding, urls: pl.Series, spike: Finding) -> bool:
    """Whether most of a spike's errors were for these URLs, since they broke."""
    if spike.end < broken.start:
        return False
    is_alike = outcome // 100 == (5 if spike.kind == FindingKind.SERVER_ERRORS else 4)
    is_then = first.is_between(max(spike.start, broken.start), spike.end)
    own = (rows.filter(url.is_in(urls.implode())) for rows in failed_urls(view, is_alike, is_then))
    return sum(int(rows["requests"].sum()) for rows in own) > spike.requests / 2


def _breakages(view: View) -> Iterator[tuple[Finding, pl.Series]]:
    """Yield a finding for each set of pages that broke together, with all their URLs."""
    pages = _failures_since_served(view)
    for _ in range(CANDIDATES):
        if pages.is_empty():
            return
        broke_then = pl.lit(_likeliest_moment(pages)).is_between(last_served, first, "right")
        together, pages = pages.filter(broke_then), pages.filter(~broke_then)
        served, failed, start, end = together.select(
            pl.sum("served", "requests"), first.min(), pl.max("last_failed")
        ).row(0)
        if served >= MIN_SERVED and failed >= MIN_FAILED and end - start >= MIN_BROKEN_FOR:
            yield _finding(view, together, start, end), together["url"]


def _failures_since_served(view: View) -> pl.DataFrame:
    """Return the public pages that fail, with the `first` failure since and their `requests`."""
    pages = pl.concat(view.partitions(FAILING))
    counts = pl.col("kind") != Kind.BOT.value
    failures = [
        rows.join(pages.select(url, last_served), "url")
        .group_by("url")
        .agg(
            requests.filter(counts, first > last_served).sum(),
            first.filter(first > last_served).min(),
            status=outcome.filter(first == first.max()).min(),
            hours=(pl.col("hour") % 24).filter(first > last_served).n_unique(),
            before=requests.filter(first <= last_served).sum(),
        )
        for rows in (failed_urls(view, _is_failure) if len(pages) else ())
    ]
    if not failures:
        return pages.clear()
    # A page that failed now and then all along may just be doing so again.
    odds = pl.col("before") / (pl.col("before") + pl.col("served"))
    is_lasting = (pl.col("status") == 404) | (pl.col("hours") >= MIN_FAILING_HOURS)
    pages = pages.join(pl.concat(failures), "url")
    pages = pages.filter(requests > 0, is_lasting, odds**requests < 1e-3)
    if pages["requests"].sum() < MIN_FAILED:
        return pages.clear()
    return pages.filter(looks_public(pages["path"]))


def _likeliest_moment(pages: pl.DataFrame) -> int:
    """Return the time at which the pages with the most failures may all have broken."""
    times = np.concatenate([pages["last_served"], pages["first"]])
    changes = np.concatenate([pages["requests"], -pages["requests"]])
    order = np.lexsort((changes, times))
    return int(times[order[changes[order].cumsum().argmax()]]) + 1


def _finding(view: View, pages: pl.DataFrame, start: int, end: int) -> Finding:
    pages = pages.sort("requests", "url", descending=[True, False])
    urls, failed = pages["url"].head(MAX_EXAMPLES).to_list(), int(pages["requests"].sum())
    statuses = " or ".join(map(str, pages["status"].unique().sort()))
    sections = pages.select(section_of(url).unique()).to_series()
    where = f" {place(sections[0])}" if len(sections) == 1 else ""
    subject, verb = f"{len(pages):,} pages{where} were", "have"
    if len(pages) == 1:
        subject, verb = f"The page {quoted(urls[0])} was", "has"
    text = (
        f"{subject} served until {moment(view, pages.select(last_served.max()).item())}, and "
        f"{verb} answered {statuses} since {moment(view, start)}, to {counted(failed, 'request')} "
        "from visitors and crawlers."
    )
    return Finding(FindingKind.BROKEN_PAGES, text, start, end, failed, urls)
