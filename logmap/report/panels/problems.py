"""Panels about URLs that are missing, failing, redirected or slow."""

from dataclasses import replace

import numpy as np
import polars as pl

from logmap.logs.cells import numbers
from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.machine import Integers
from logmap.logs.statuses import failed_lines, lines_answered
from logmap.report.panel import LAST_SEEN, REQUESTS, STATUS, URL, Chart, Column, Group, Rows, Unit
from logmap.report.panels.audience import REFERRER, REFERRING_HOSTS
from logmap.report.panels.content import with_fault_paths, with_urls
from logmap.report.ranking import TOTALS, Order
from logmap.report.recipe import Recipes
from logmap.report.referrers import mask_referrers
from logmap.report.site import own_hosts
from logmap.report.tables import (
    SERVED,
    URL_KEYS,
    URL_SUBJECT,
    URLS,
    profile_table,
    spell_urls,
    spell_urls_marking_queries,
    with_lost_query,
)
from logmap.report.view import Gathered, Need, Partition, View, top
from logmap.series import fix_matching
from logmap.traffic.plan import merge_rows
from logmap.traffic.sketches import DURATION_BIN, DURATION_ERROR, percentiles
from logmap.urls.parts import host_of, split_url
from logmap.urls.secrets import without_session_ids
from logmap.urls.site import bare_host
from logmap.web.html import AGENT as OWN_AGENT

MISSING = (404, 410)
MIN_TIMED_REQUESTS = 5

recipes = Recipes(Group.PROBLEMS)
requests, outcome, last = pl.col("requests"), pl.col("outcome"), pl.col("last")

LATEST_STATUS = outcome.filter(last == last.max()).min().alias(STATUS.key)
"""The status of a group's last request, and the lowest of a tie."""

_FAULT_COLUMNS = [URL, REQUESTS, STATUS, LAST_SEEN]
_P50, _P95, _P99 = (Column(p, p, Unit.SECONDS, DURATION_ERROR) for p in ("p50", "p95", "p99"))


def _referred_and_missing(block: Block) -> Integers:
    return lines_answered(block, MISSING, having=Field.REFERRER)


def _spell_links(rows: pl.DataFrame) -> pl.DataFrame:
    """Spell the URLs, and strip each referrer of its credentials and session id."""
    pages = fix_matching(
        rows["referrer"],
        "[@%(;]",
        lambda some: without_session_ids(some.str.replace(r"//[^/]*@", "//")),
    )
    return spell_urls_marking_queries(rows).with_columns(referrer=pages)


def _spell_masked_links(rows: pl.DataFrame) -> pl.DataFrame:
    return mask_referrers(_spell_links(rows))


def _timed(block: Block) -> Integers:
    return np.flatnonzero(numbers(block, Field.DURATION) >= 0)


LINKS_FROM_ADDRESSES = profile_table(
    "broken_links",
    subject=(*URL_SUBJECT, "referrer"),
    keys=URL_KEYS,
    measures=(),
    among=failed_lines,
    lines=_referred_and_missing,
    also_reads=("status",),
    reduce=_spell_links,
    spill_by="path",
)
"""Counted in place of `BROKEN_LINKS` when clients are not masked."""
BROKEN_LINKS = replace(LINKS_FROM_ADDRESSES, reduce=_spell_masked_links)
DURATIONS = profile_table(
    "durations",
    subject=(*URL_SUBJECT, DURATION_BIN),
    keys=URL_KEYS,
    measures=(),
    lines=_timed,
    also_reads=("duration",),
    reduce=spell_urls,
    spill_by="path",
)

DURATION = Need("the duration (%D, $request_time or time-taken)", [DURATIONS])


def _unserved(partition: Partition) -> pl.DataFrame:
    return with_fault_paths(partition.shared(with_urls), "url").filter(outcome != SERVED)


def _urls_answered(partition: Partition, condition: pl.Expr) -> pl.DataFrame:
    return partition.shared(_unserved).filter(condition).group_by("url").agg(*TOTALS, LATEST_STATUS)


@recipes.panel(
    id="not_found", title="Not found", chart=Chart.BARS, columns=_FAULT_COLUMNS, note="404 and 410."
)
@top(URLS, Order("url"))
def not_found(partition: Partition) -> pl.DataFrame:
    is_own = pl.col("crawler").eq_missing(OWN_AGENT)  # A build asks for made-up URLs.
    return _urls_answered(partition, outcome.is_in(MISSING) & ~is_own)


def _marked_missing(partition: Partition) -> pl.DataFrame:
    rows = partition.shared(_unserved).filter(outcome.is_in(MISSING), "lost_query")
    return rows.select(pl.col("url").unique())


_MARKED = Gathered(URLS, _marked_missing)


def _marked_urls(view: View) -> pl.Series:
    """Return the missing URLs that had other parameters, as `not_found` names them."""
    return pl.concat([pl.Series(dtype=pl.String), *(it["url"] for it in view.partitions(_MARKED))])


def without_echoes(links: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows whose `referrer` names the very `path` that was asked for, as scanners' do.

    To end with that path is not enough: `/blog/old` may well hold a broken link to `/old`.
    """
    is_echo = links.select(pl.col("referrer").str.ends_with(pl.col("path"))).to_series()
    if len(places := is_echo.arg_true()):
        parts = split_url(pl.col("referrer")).struct
        is_same = parts["path"] + ("?" + parts["query"]).fill_null("") == pl.col("path")
        is_echo.scatter(places, links[places].select(is_same.fill_null(True)).to_series())
    return links.filter(~is_echo)


@recipes.panel(
    id="broken_links",
    title="Broken links",
    chart=Chart.BARS,
    columns=[URL, REQUESTS, Column("referrer", "Linked from")],
    reads=[_MARKED],
    needs=Need(REFERRER.wording, [REFERRING_HOSTS, BROKEN_LINKS]),
    note="URLs that were not found, with the pages that link to them. "
    "A referrer that is the missing URL itself is no link.",
)
@top(BROKEN_LINKS, Order(("url", "referrer")))
def broken_links(partition: Partition) -> pl.DataFrame:
    view, links = partition.view, without_echoes(with_urls(partition))
    if links["lost_query"].any():
        url, marked = pl.col("url"), with_lost_query(pl.col("url"))
        is_marked = pl.col("lost_query") & marked.is_in(view.shared(_marked_urls).implode())
        links = links.with_columns(url=pl.when(is_marked).then(marked).otherwise(url))

    def without_foreign_queries(referrers: pl.Series) -> pl.Series:
        """What another site's parameters mean is not known."""
        hosts = referrers.to_frame().select(bare_host(host_of(pl.first()))).to_series()
        is_own = hosts.is_in(view.shared(own_hosts)).fill_null(False)
        return referrers.zip_with(is_own, referrers.str.replace(r"(?s)\?.*", ""))

    pages = fix_matching(links["referrer"], r"\?", without_foreign_queries)
    return merge_rows([links.select("url", pages, requests)])


@recipes.panel(id="server_errors", title="Server errors", chart=Chart.BARS, columns=_FAULT_COLUMNS)
@top(URLS, Order("url"))
def server_errors(partition: Partition) -> pl.DataFrame:
    return _urls_answered(partition, outcome // 100 == 5)


@recipes.panel(id="redirects", title="Redirects", chart=Chart.BARS, columns=_FAULT_COLUMNS)
@top(URLS, Order("url"))
def redirects(partition: Partition) -> pl.DataFrame:
    return _urls_answered(partition, outcome // 100 == 3)


@recipes.panel(
    id="refused", title="Refused", chart=Chart.BARS, columns=_FAULT_COLUMNS, note="Other 4xx."
)
@top(URLS, Order("url"))
def refused(partition: Partition) -> pl.DataFrame:
    return _urls_answered(partition, (outcome // 100 == 4) & ~outcome.is_in(MISSING))


_HISTOGRAMS = Gathered(DURATIONS, lambda some: merge_rows([some.rows.select("bin", "requests")]))


@recipes.panel(
    id="durations",
    title="Response time",
    chart=Chart.FIGURES,
    columns=[_P50, _P95, _P99],
    reads=[_HISTOGRAMS],
)
def durations(view: View) -> Rows | None:
    if not view.has(DURATION):
        return None  # The next panel names the missing field.
    histogram = pl.concat(view.partitions(_HISTOGRAMS)).with_columns(url=pl.lit(""))
    return Rows(percentiles(histogram, ["url"]).to_dicts(), 1)


@recipes.panel(
    id="slowest",
    title="Slowest URLs",
    chart=Chart.BARS,
    columns=[URL, _P95, _P50, _P99, REQUESTS],
    needs=DURATION,
    note=f"By p95, of URLs with {MIN_TIMED_REQUESTS} requests or more.",
)
@top(DURATIONS, Order("url", by=("p95", "requests")))
def slowest(partition: Partition) -> pl.DataFrame:
    enough = with_urls(partition).filter(requests.sum().over("url") >= MIN_TIMED_REQUESTS)
    return percentiles(enough.select("url", "bin", "requests"), ["url"])
