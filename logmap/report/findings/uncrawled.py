"""Find pages that search crawlers used to fetch regularly, and no longer do."""

import math
from collections.abc import Iterator

import polars as pl

from logmap.config.findings import FindingKind
from logmap.report.findings.finding import (
    DAY,
    HOUR,
    MAX_EXAMPLES,
    Finding,
    counted,
    date,
    place,
    quoted,
)
from logmap.report.findings.rhythm import Hours
from logmap.report.panels.content import is_asset_or_robots, with_urls
from logmap.report.public import looks_public
from logmap.report.tables import SERVED, URLS
from logmap.report.view import Gathered, Partition, View
from logmap.traffic.agents import MAIN_ENGINES, Kind
from logmap.traffic.columns import section_of

MIN_HABIT = 4 * DAY
MIN_SILENCE = 3 * DAY
MIN_FETCHES = 8
MIN_SURPRISE = 12
ALL_ENGINES = "Search crawlers"

requests, url, first, last = map(pl.col, ("requests", "url", "first", "last"))
crawler, horizon = pl.col("crawler").cast(pl.String), pl.col("horizon")
_is_crawl, _is_served = pl.col("kind") == Kind.SEARCH.value, pl.col("outcome") == SERVED
_is_in_section = pl.col("whole_section").is_not_null()
_TOTALS = requests.sum(), first.min(), last.max()


def _by_engine(crawls: pl.DataFrame, key: pl.Expr, *aggregates: pl.Expr) -> pl.DataFrame:
    """Add up some crawls by a key: for all engines together, and for each main `engine`."""
    together = crawls.group_by(key, engine=pl.lit(ALL_ENGINES))
    alone = crawls.filter(crawler.is_in(MAIN_ENGINES)).group_by(key, engine=crawler)
    return pl.concat(each.agg(*_TOTALS, *aggregates) for each in (together, alone))


def _crawls(partition: Partition) -> pl.DataFrame:
    rows = partition.shared(with_urls).select(url, "kind", crawler, requests, first, last)
    return rows.filter(_is_crawl, first > 0)


def _sections(partition: Partition) -> pl.DataFrame:
    crawls = partition.shared(_crawls)
    by_section = crawls.lazy().group_by(crawler.fill_null(""), section=section_of(url))
    return by_section.agg(_TOTALS).collect()


def _fallen_silent(view: View, sums: pl.DataFrame) -> pl.DataFrame:
    """Return those of some sums that are worth a closer look."""
    is_long = (last - first >= MIN_HABIT) & (last <= view.shared(Hours).end - MIN_SILENCE)
    return sums.filter(is_long, requests >= MIN_FETCHES)


def _silent_pages(partition: Partition) -> pl.DataFrame:
    crawls = partition.shared(_crawls)
    if crawls.is_empty():
        return crawls.select(url)
    often = crawls.filter(requests.sum().over(url) >= MIN_FETCHES)
    return _fallen_silent(partition.view, _by_engine(often, url)).select(url)


CRAWLED_SECTIONS = Gathered(URLS, _sections)
SILENT_PAGES = Gathered(URLS, _silent_pages)


def _suspects(view: View, sections: pl.DataFrame, absent: list[str]) -> pl.DataFrame:
    """Return each engine's fetches of the silent pages, and of those in silent sections.

    The `absent` engines are left out, since one finding tells of all that they no longer fetch.
    """
    is_present = ~crawler.is_in(absent).fill_null(False)
    silent = _fallen_silent(view, _by_engine(sections, pl.col("section")))["section"]
    urls = pl.concat(view.partitions(SILENT_PAGES))["url"]
    is_suspect, found = url.is_in(urls.implode()), []
    if len(silent):
        is_suspect |= section_of(url).is_in(silent.implode())
    for rows in view.partitions(URLS) if len(silent) or len(urls) else ():
        some = with_urls(Partition(rows, view)).filter(is_suspect, first > 0)
        served = some.filter(_is_served).group_by(url).agg(last_served=last.max())
        crawls = _by_engine(some.filter(_is_crawl, is_present), url, pl.first("path"))
        found.append(crawls.join(served, "url").filter(~is_asset_or_robots(url)))
    if not found:
        return pl.DataFrame()
    pages = pl.concat(found).with_columns(section=section_of(url))
    return pages.with_columns(is_whole=pl.col("section").is_in(silent.implode()))


def _surprise(view: View, visits: pl.Expr, traffic: pl.Expr | bool = _is_crawl) -> pl.Expr:
    """The logarithm of the odds against a silence from `last` to `horizon` after so many visits.

    It is the less if all of the other `traffic` has slowed too.
    """
    is_long = (last - first >= MIN_HABIT) & (horizon - last >= MIN_SILENCE)
    began, stopped, end = (view.shared(Hours).pace(it, traffic) for it in (first, last, horizon))
    stretch = pl.min_horizontal(
        (horizon - first) / (last - first), (end - began) / (stopped - began)
    )
    return pl.when(is_long).then((visits - 1) * stretch.log())


def stopped_crawls(view: View) -> Iterator[Finding]:
    sections = pl.concat(view.partitions(CRAWLED_SECTIONS))
    engines = sections.group_by(engine=crawler).agg(_TOTALS)
    absent = dict(_absent_engines(view, engines))
    yield from absent.values()
    if (pages := _suspects(view, sections, list(absent))).is_empty():
        return
    # Each engine is judged up to its own last request, so that its absence is told only once.
    horizons = dict(engines.select("engine", last).rows())
    horizons[ALL_ENGINES] = max(horizons.values())
    until = pl.col("engine").replace_strict(horizons, default=None, return_dtype=pl.Int64)
    # Of many pages, some fall silent by chance.
    by_chance = math.log(sections["requests"].sum() / MIN_FETCHES) + 1
    pages = _stopped(view, pages.with_columns(horizon=until), by_chance)
    if pages.is_empty():
        return
    pages = pages.filter(looks_public(pages["path"]))
    is_pooled = pl.col("engine") == ALL_ENGINES
    pages = pages.filter(_is_in_section | ~_is_in_section.any().over("section"))
    pages = pages.filter(is_pooled | ~is_pooled.any().over("url"))
    for (engine, section), some in pages.group_by("engine", "whole_section"):
        if section or some["surprise"].sum() >= MIN_SURPRISE - 3:
            yield _finding(view, str(engine), section, some)


def _stopped(view: View, pages: pl.DataFrame, by_chance: float) -> pl.DataFrame:
    """Return the pages that are served but no longer crawled, alone or as a `whole_section`."""
    section, is_alive = ("engine", "section"), pl.col("last_served") > last + DAY
    # Crawlers lose interest in a new page by themselves.
    start = view.shared(Hours).start
    is_established = first - start < (last - start) / 3
    quarters = (first // (6 * HOUR)).append(last // (6 * HOUR)).n_unique()
    sections = (
        pages.filter("is_whole", last.max().over(section) <= horizon - MIN_SILENCE)
        .group_by(section)
        .agg(
            first.min(),
            last.max(),
            horizon.first(),
            visits=requests.max() + quarters,
            is_alive=pl.col("last_served").max() > last.max() + DAY,
            size=pl.len(),
        )
        .filter("is_alive", pl.col("size") > 1, is_established | (last - first > 30 * DAY))
        .filter(_surprise(view, pl.col("visits")) >= MIN_SURPRISE)
        .select(*section, whole_section="section")
    )
    is_alone = is_alive & is_established & (pl.col("surprise") > 0)
    pages = pages.with_columns(surprise=_surprise(view, requests) - by_chance)
    return pages.join(sections, section, "left").filter(_is_in_section | is_alone)


def _finding(view: View, engine: str, section: str | None, pages: pl.DataFrame) -> Finding:
    pages = pages.sort("requests", "url", descending=[True, False])
    urls = pages["url"].head(MAX_EXAMPLES).to_list()
    fetches, began, stopped, end = pages.select(*_TOTALS, horizon.max()).row(0)
    what = counted(len(pages), "page") if len(pages) > 1 else quoted(urls[0])
    if section:
        what = f"the {what} {place(section)}"
    text = (
        f"{engine} last fetched {what} on {date(view, stopped)}"
        f"{'' if section or len(pages) == 1 else ' or earlier'}, after {fetches:,} requests in "
        f"{(stopped - began) / DAY:.0f} days. "
        f"{'They are' if len(pages) > 1 else 'It is'} still served, and others are still crawled."
    )
    lost = round(fetches * (end - stopped) / (stopped - began))
    return Finding(FindingKind.CRAWL_STOPPED, text, stopped, end, lost, urls)


def _absent_engines(view: View, engines: pl.DataFrame) -> Iterator[tuple[str, Finding]]:
    end = view.shared(Hours).end
    # A crawler's requests come in bursts, so only some count as separate visits.
    visits = pl.min_horizontal(requests / 5, (last - first) / (2 * HOUR))
    main = engines.filter(pl.col("engine").is_in(MAIN_ENGINES)).with_columns(horizon=end)
    for engine, fetches, began, stopped, _ in main.filter(
        _surprise(view, visits, True) >= MIN_SURPRISE
    ).rows():
        text = (
            f"{engine} has fetched nothing since {date(view, stopped)}, after {fetches:,} "
            f"requests in {(stopped - began) / DAY:.0f} days."
        )
        lost = round(fetches * (end - stopped) / (stopped - began))
        yield engine, Finding(FindingKind.CRAWL_STOPPED, text, stopped, end, lost)
