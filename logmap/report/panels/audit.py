"""Panels that hold a sitemap against the logs: what search crawlers fetched, and what they got."""

from typing import NamedTuple

import polars as pl

from logmap.pages.presence import is_gone
from logmap.report.panel import (
    LAST_SEEN,
    REQUESTS,
    SHARE,
    STATUS,
    URL,
    Chart,
    Column,
    Group,
    Rows,
    Unit,
)
from logmap.report.panels.audience import AGENTS, about_fakes
from logmap.report.panels.content import is_asset_or_robots
from logmap.report.panels.overview import AGENT
from logmap.report.panels.problems import LATEST_STATUS, MISSING
from logmap.report.ranking import Order, busiest, ranked
from logmap.report.recipe import Recipes
from logmap.report.tables import SERVED, URLS, kept_queries
from logmap.report.view import Gathered, Partition, Top, View
from logmap.traffic.agents import BOTS, MAIN_ENGINES, Kind
from logmap.traffic.columns import section_of
from logmap.urls.site import bare_host

MOVED = (301, 308)

recipes = Recipes(Group.AUDIT, option="sitemap")
requests, outcome, path, last = map(pl.col, ("requests", "outcome", "path", "last"))
is_crawl, is_served = pl.col("kind") == Kind.SEARCH.value, outcome == SERVED
is_listed, is_plain = pl.col("is_listed"), pl.col("is_plain")
_engine = pl.col("crawler").str.replace("^Googlebot-.*", "Googlebot").alias("engine")

_BUDGET_ITEMS = {
    "Errors": outcome >= 400,
    "Redirects": ~is_served,
    "URLs with parameters": ~is_plain,
    "Listed URLs": is_listed,
    "Assets and robots.txt": is_asset_or_robots(path),
    "Pages not listed": pl.lit(True),
}
"""What a crawler's request was spent on. The first that matches counts."""


class _Match(NamedTuple):
    on_site: pl.DataFrame
    """The rows of the sitemap's hosts, with `is_listed`."""
    answers: pl.DataFrame
    """The plain requests for listed URLs, with the `url` of each."""


def _listed(view: View) -> pl.DataFrame:
    assert view.facts.listed is not None  # Without a sitemap this group is left out.
    return view.facts.listed


def _spell_listed(view: View, ignore_case: bool) -> pl.DataFrame:
    """Return the listed URLs whose whole query is kept, with `path` as the table spells it."""
    listed = _listed(view)
    paths, queries = listed["target"].str.splitn("?", 2).struct.unnest()
    query = kept_queries(queries, view.facts.keep_query, ignore_case)
    paths = paths.str.to_lowercase() if ignore_case else paths
    spelled = paths + ("?" + query["kept"]).fill_null("")
    return listed.with_columns(path=spelled).filter(~query["removed"])


def _as_listed(view: View) -> pl.DataFrame:
    return _spell_listed(view, ignore_case=False)


def _in_lower_case(view: View) -> pl.DataFrame:
    return _spell_listed(view, ignore_case=True)


def _match(partition: Partition) -> _Match:
    rows, listed = partition.rows, partition.view.shared(_as_listed)
    host, hosts = bare_host(pl.col("host").cast(pl.String)), _listed(partition.view)["listed_host"]
    if hosts.count():
        rows = rows.filter(host.is_in(hosts.unique().implode()).fill_null(True))
    if rows["ignores_case"].any():
        listed = pl.concat([listed, partition.view.shared(_in_lower_case)]).unique()
    rows = rows.with_row_index()
    matched = rows.join(listed, "path").filter((host == pl.col("listed_host")).fill_null(True))
    on_site = rows.with_columns(is_listed=pl.col("index").is_in(matched["index"].implode()))
    return _Match(on_site, matched.filter(is_plain))


def _unlisted_pages(partition: Partition) -> pl.DataFrame:
    rows = partition.shared(_match).on_site.filter(is_plain, ~is_listed)
    served = rows.filter(is_served, ~pl.col("kind").is_in(BOTS))
    pages = served.group_by("path").agg(requests.sum()).filter(~is_asset_or_robots(path))
    gone = _failing(rows, "path", outcome.is_in([*MISSING, *MOVED]))
    return pages.join(gone, "path", "anti")


def _failing(answers: pl.DataFrame, key: str, is_fault: pl.Expr) -> pl.DataFrame:
    """Return the faults of each URL that was never served, or has had such faults since."""
    served, faults = pl.col("served"), answers.filter(is_fault)
    successes = answers.filter(is_served, pl.col(key).is_in(faults[key].implode()))
    sums = faults.group_by(key).agg(requests.sum(), pl.min("first"), last.max(), LATEST_STATUS)
    both = sums.join(successes.group_by(key).agg(served=last.max()), key, "left")
    has_gone = is_gone(first_failed=pl.col("first"), last_failed=last, last_served=served)
    return both.filter(served.is_null() | has_gone)


def _crawls(partition: Partition) -> pl.DataFrame:
    return partition.shared(_match).on_site.filter(is_crawl)


def _crawls_by_item(partition: Partition) -> pl.DataFrame:
    item = pl.coalesce(pl.when(case).then(pl.lit(name)) for name, case in _BUDGET_ITEMS.items())
    return partition.shared(_crawls).group_by(target=item).agg(requests.sum())


def _crawls_by_section(partition: Partition) -> pl.DataFrame:
    return partition.shared(_crawls).group_by(section=section_of(path)).agg(requests.sum())


_ANSWERS = Gathered(URLS, lambda partition: partition.shared(_match).answers)
_CASES = Gathered(URLS, lambda partition: partition.rows.select(pl.col("ignores_case").any()))
_UNLISTED = Top(URLS, _unlisted_pages, Order("path"))
_BUDGET = Gathered(URLS, _crawls_by_item)
_SECTIONS = Gathered(URLS, _crawls_by_section, spill_by="section")


def _checked(view: View) -> pl.DataFrame:
    """Return the listed URLs that the table can tell apart."""
    ignores_case = any(rows["ignores_case"].any() for rows in view.partitions(_CASES))
    return view.shared(_in_lower_case if ignores_case else _as_listed)


def _answers(view: View) -> pl.DataFrame:
    return pl.concat(view.partitions(_ANSWERS))


def _crawled(view: View) -> pl.DataFrame:
    return _answers(view).filter(is_crawl).group_by("url").agg(requests.sum(), last.max())


def _broken(view: View) -> pl.DataFrame:
    """Return the listed URLs that were never served, or have redirected or failed since."""
    return _failing(_answers(view), "url", outcome >= 300)


def _all_crawls(view: View) -> int:
    return sum(int(rows["requests"].sum()) for rows in view.partitions(_BUDGET))


@recipes.panel(
    id="audit",
    title="Coverage",
    chart=Chart.FIGURES,
    columns=[
        Column("listed", "Listed URLs", Unit.COUNT),
        Column("crawled", "Crawled", Unit.COUNT),
        Column("never_crawled", "Never crawled", Unit.COUNT),
        Column("broken", "Redirect or fail", Unit.COUNT),
        Column("unlisted", "Pages not listed", Unit.COUNT),
    ],
    reads=[_ANSWERS, _CASES, _UNLISTED],
)
def coverage(view: View) -> Rows:
    listed, checked = len(_listed(view)), len(_checked(view))
    crawled = len(view.shared(_crawled))
    row = {
        "listed": listed,
        "crawled": crawled if view.has(AGENT) else None,
        "never_crawled": checked - crawled if view.has(AGENT) else None,
        "broken": len(view.shared(_broken)),
        "unlisted": view.top(_UNLISTED).total,
    }
    note = f"Not checked, for lack of --keep-query: {listed - checked:,} with a query."
    return Rows([row], 1, f"{about_fakes(view)} {note * (checked < listed)}".strip())


def _crawled_by_engine(view: View) -> pl.DataFrame:
    crawls = _answers(view).filter(is_crawl).drop_nulls("crawler")
    return crawls.group_by(_engine, "url").agg(requests.sum(), last.max())


def _seen_engines(view: View) -> pl.DataFrame:
    """Return each `engine` that made a request, even if for no listed URL."""
    engines = (rows.filter(is_crawl).select(_engine) for rows in view.partitions(AGENTS))
    return pl.concat(engines).unique()


@recipes.panel(
    id="engines",
    title="Coverage by engine",
    chart=Chart.BARS,
    columns=[
        Column("engine", "Crawler"),
        Column("crawled", "Crawled", Unit.COUNT),
        SHARE,
        Column("never_crawled", "Never crawled", Unit.COUNT),
        REQUESTS,
        Column("last", "Last crawled", Unit.TIME),
    ],
    reads=[_ANSWERS, _CASES],
    needs=AGENT,
    may_read=[AGENTS],
    note="Of the listed URLs.",
)
def engines(view: View) -> Rows:
    by_engine = view.shared(_crawled_by_engine).group_by("engine")
    sums = by_engine.agg(requests.sum(), last.max(), crawled=pl.len().cast(pl.Int64))
    every = view.shared(_seen_engines).join(sums, "engine", "left").fill_null(0)
    crawled, checked = pl.col("crawled"), len(_checked(view))
    rows = every.with_columns(
        share=(crawled / max(checked, 1)).round(6), never_crawled=checked - crawled
    )
    return ranked(rows, Order("engine", by=("crawled",))).rows()


@recipes.panel(
    id="missed_by_engine",
    title="Listed, and missed by Google or Bing",
    chart=Chart.BARS,
    columns=[URL, Column("requests", "Other crawls", Unit.COUNT), Column("engine", "Missed by")],
    reads=[_ANSWERS, _CASES],
    needs=AGENT,
    may_read=[AGENTS],
    note="Other search crawlers fetched these.",
)
def missed_by_engine(view: View) -> Rows:
    main = view.shared(_seen_engines).filter(pl.col("engine").is_in(MAIN_ENGINES))
    pairs = view.shared(_crawled).join(main, how="cross")
    missed = pairs.join(view.shared(_crawled_by_engine), ["engine", "url"], "anti")
    return ranked(missed.with_columns(name=pl.col("url") + pl.col("engine")), Order("name")).rows()


@recipes.panel(
    id="never_crawled",
    title="Listed, never crawled",
    chart=Chart.BARS,
    columns=[URL, Column("requests", "Other requests", Unit.COUNT)],
    reads=[_ANSWERS, _CASES],
    needs=AGENT,
    note="No search crawler fetched these in the period.",
)
def never_crawled(view: View) -> Rows:
    uncrawled = _checked(view).join(view.shared(_crawled), "url", "anti")
    counted = uncrawled.join(_answers(view).group_by("url").agg(requests.sum()), "url", "left")
    return ranked(counted.with_columns(requests.fill_null(0)), Order("url")).rows()


@recipes.panel(
    id="last_crawled",
    title="Last crawled",
    chart=Chart.TABLE,
    columns=[URL, Column("last", "Last crawled", Unit.TIME), REQUESTS],
    reads=[_ANSWERS],
    needs=AGENT,
    note="Listed URLs, the longest ago first.",
)
def last_crawled(view: View) -> Rows:
    return ranked(view.shared(_crawled), Order("url", by=("last",), smallest_first=True)).rows()


@recipes.panel(
    id="listed_broken",
    title="Listed, but redirects or fails",
    chart=Chart.BARS,
    columns=[URL, REQUESTS, STATUS, LAST_SEEN],
    reads=[_ANSWERS],
    note="Not served since.",
)
def listed_broken(view: View) -> Rows:
    return ranked(view.shared(_broken), Order("url")).rows()


@recipes.panel(
    id="unlisted",
    title="Popular, but not listed",
    chart=Chart.BARS,
    columns=[Column("path", "URL"), REQUESTS],
    reads=[_UNLISTED],
    note="Pages served to people. Some may be private, and rightly left out.",
)
def unlisted(view: View) -> Rows:
    return view.top(_UNLISTED)


@recipes.panel(
    id="crawl_budget",
    title="What search crawlers fetch",
    chart=Chart.SHARES,
    columns=[Column("target", "What"), REQUESTS, SHARE],
    reads=[_BUDGET],
    needs=AGENT,
)
def crawl_budget(view: View) -> Rows:
    items = busiest([pl.concat(view.partitions(_BUDGET))], "target", requests.sum())
    return items.rows(share_of=_all_crawls(view))


@recipes.panel(
    id="crawled_sections",
    title="Where search crawlers go",
    chart=Chart.BARS,
    columns=[Column("section", "Section"), REQUESTS, SHARE],
    reads=[_SECTIONS, _BUDGET],
    needs=AGENT,
)
def crawled_sections(view: View) -> Rows:
    sections = busiest(
        view.partitions(_SECTIONS), "section", requests.sum(), limit=view.facts.max_rows
    )
    return sections.rows(share_of=_all_crawls(view))
